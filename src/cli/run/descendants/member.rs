//! One process of a run, and what it has been seen to load.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use culeak_record::Process;
use culeak_record::roll::{Event, Unrecorded};

use super::procfs::{self, Memory};
use super::{Seen, means};
use crate::pid;
use crate::run::preload;

pub const DRIVER: &str = "libcuda.so";
/// The driver maps this device as it makes a context.
const CONTEXT_DEVICE: &str = "/dev/nvidia-uvm";

pub struct Member {
    pid: u32,
    /// These three are of the program that it runs now.
    image: Option<Vec<u8>>,
    has_library: bool,
    pages_at_last_look: u64,
    /// Nothing more is to be learnt before its next `exec`.
    is_settled: bool,
    /// The gravest that it has been seen to do, with its command at that time.
    sighting: Option<Unrecorded>,
    records: BTreeSet<PathBuf>,
}

/// Which of the files that have our library's name are ours.
pub struct Libraries(HashMap<PathBuf, bool>);

impl Libraries {
    /// Reading the run's own copy would hold up the first looks.
    pub fn knowing(ours: Option<&Path>) -> Self {
        Self(ours.into_iter().flat_map(Path::canonicalize).map(|path| (path, true)).collect())
    }

    /// One that is out of reach, as in a container, is taken at its name.
    fn is_ours(&mut self, path: &Path) -> bool {
        preload::has_our_name(path)
            && *self.0.entry(path.to_owned()).or_insert_with(|| !path.exists() || preload::is_ours(path))
    }
}

impl Member {
    pub fn new(pid: u32) -> Self {
        let (image, sighting, records) = Default::default();
        Self { pid, image, has_library: false, pages_at_last_look: 0, is_settled: false, sighting, records }
    }

    /// For the command, where `/proc` shows nothing of it or of what it starts.
    pub fn out_of_sight(pid: u32) -> Unrecorded {
        Unrecorded { host: Process::this_host(), pid, event: Event::Hidden, command: Vec::new() }
    }

    pub fn look(&mut self, run: &str, libraries: &mut Libraries) {
        if self.is_settled && procfs::image(self.pid) == self.image {
            return;
        }
        let Some(memory) = Memory::of(self.pid) else { return };
        let image = procfs::image(memory.thread);
        // Reading the map holds up the process's own calls of `mmap`, so it is read only when it has changed.
        if image == self.image && memory.pages == self.pages_at_last_look {
            return;
        }
        let maps = image.as_ref().and_then(|_| pid::maps(memory.thread));
        // What was read of a process that ended or became another meanwhile may lack anything.
        if Memory::of(self.pid).is_none() || procfs::image(memory.thread) != image {
            return;
        }
        // The command may still be the copy of this process that it began as.
        if image.is_some() && image == procfs::image(std::process::id()) {
            return;
        }
        (self.image, self.pages_at_last_look, self.is_settled, self.has_library) = (image, memory.pages, false, false);
        match maps {
            Some(maps) => self.judge(&maps, run, libraries),
            None => self.note(Event::Hidden),
        }
    }

    fn judge(&mut self, maps: &str, run: &str, libraries: &mut Libraries) {
        let files: BTreeSet<&Path> = maps.lines().filter_map(pid::mapped_file).collect();
        let records: Vec<PathBuf> = pid::mapped_records(maps).map(Path::to_owned).collect();
        let is_driver = |path: &&Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRIVER));
        // The loader maps what is preloaded before any other library.
        self.has_library = !records.is_empty() || files.iter().any(|path| libraries.is_ours(path));
        // A process can be hidden for a moment, as one is between changing its user and `exec`.
        self.sighting.take_if(|sighting| sighting.event == Event::Hidden);
        if self.has_library {
            self.is_settled = !records.is_empty() || procfs::has_run_variable(self.pid, run);
            self.records.extend(records);
        } else if files.contains(Path::new(CONTEXT_DEVICE)) {
            self.note_use(None);
        } else if files.iter().any(is_driver) {
            self.note(Event::LoadedDriver);
        }
    }

    /// Whether NVML's word on it is wanted.
    pub fn is_suspect(&self) -> bool {
        self.sighting.is_some() && !self.has_library
    }

    pub fn note_use(&mut self, bytes: Option<u64>) {
        self.note(Event::UsedGpu { bytes, was_hidden: self.image.is_none() });
    }

    fn note(&mut self, event: Event) {
        let gravity = |event| match event {
            Event::UsedGpu { bytes, .. } => (2, bytes),
            Event::LoadedDriver => (1, None),
            _ => (0, None),
        };
        match &mut self.sighting {
            Some(sighting) if gravity(event) > gravity(sighting.event) => sighting.event = event,
            Some(_) => {}
            None => self.sighting = Some(self.described(event)),
        }
    }

    pub fn may_yet_use_gpu(&self) -> bool {
        let Some(memory) = Memory::of(self.pid) else { return false };
        // In the middle of an `exec`, the map says nothing of the program to come.
        pid::maps(memory.thread).is_none_or(|maps| !maps.contains("/libc") || means::can_reach_driver(&maps))
    }

    /// The driver can take seconds to let go of a process.
    pub fn is_ending(&self) -> bool {
        Memory::of(self.pid).is_none() && !procfs::has_ended(self.pid)
    }

    pub fn as_survivor(&self) -> Unrecorded {
        self.described(Event::Outlived)
    }

    fn described(&self, event: Event) -> Unrecorded {
        Unrecorded { host: Process::this_host(), pid: self.pid, event, command: pid::command(self.pid) }
    }

    pub fn add_to(self, seen: &mut Seen) {
        seen.unrecorded.extend(self.sighting);
        seen.records.extend(self.records);
    }
}
