//! Watches a run's processes from outside, for those that the library is not in.
//!
//! A process that starts with a cleared environment, another `LD_PRELOAD` or as another user leaves no record, and so
//! cannot be missed by its record. No event tells an unprivileged process of its descendants' doings, short of tracing
//! them. So a thread looks at `/proc` while the command runs:
//!
//! 1. A new pid is the run's if its parent is, or if it has the run's [`Mark`], which a daemon keeps.
//! 2. Each [`Member`] is looked into until it is known to have the library, and again after each `exec`.
//! 3. NVML is asked only about members that have loaded the driver without the library, or cannot be looked into.

mod allowance;
mod mark;
mod means;
mod member;
mod procfs;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use culeak_record::roll::Unrecorded;
use rustix::time::{ClockId, clock_gettime};

use self::allowance::Allowance;
use self::mark::Mark;
use self::member::{Libraries, Member};
pub use self::procfs::ending_of_zombie;
use crate::nvml::with_nvml;

/// The real driver takes several times as long to make a context.
const INTERVAL: Duration = Duration::from_millis(10);
const NVML_INTERVAL: Duration = Duration::from_millis(100);
/// The time that each may take at once, before it is held to its share.
const ADVANCE: Duration = Duration::from_millis(100);
const NVML_ADVANCE: Duration = Duration::from_secs(1);
/// Workers often end just after their parent.
const GRACE: Duration = Duration::from_secs(2);

/// What was seen of the run's processes.
#[derive(Default)]
pub struct Seen {
    pub unrecorded: Vec<Unrecorded>,
    /// The records of processes that had the library, and perhaps not the variables that make them the run's.
    pub records: BTreeSet<PathBuf>,
}

pub struct Descendants {
    /// It takes the command's pid, and is dropped when the command has ended.
    sender: Sender<u32>,
    watcher: JoinHandle<Seen>,
}

impl Descendants {
    /// To be made just before the command starts. It starts a thread.
    pub fn of(command: &mut Command, run: &str, library: Option<&Path>) -> io::Result<Self> {
        let watcher = Watcher {
            run: run.to_owned(),
            mark: Mark::put_on(command),
            strangers: procfs::pids(),
            members: HashMap::new(),
            libraries: Libraries::knowing(library),
            seen: Seen::default(),
        };
        let (sender, receiver) = mpsc::channel();
        Ok(Self { sender, watcher: thread::Builder::new().spawn(move || watcher.watch(&receiver))? })
    }

    pub fn begin_at(&self, pid: u32) {
        // The watcher waits for nothing else.
        let _ = self.sender.send(pid);
    }

    /// Once the command has ended. It waits a little for those that are still running.
    pub fn finish(self) -> Seen {
        drop(self.sender);
        self.watcher.join().unwrap_or_else(|why| std::panic::resume_unwind(why))
    }
}

struct Watcher {
    run: String,
    mark: Option<Mark>,
    strangers: HashSet<u32>,
    members: HashMap<u32, Member>,
    libraries: Libraries,
    seen: Seen,
}

impl Watcher {
    fn watch(mut self, receiver: &Receiver<u32>) -> Seen {
        let Ok(command) = receiver.recv() else { return self.seen };
        if !procfs::is_ours() {
            self.seen.unrecorded.push(Member::out_of_sight(command));
            return self.seen;
        }
        self.members.insert(command, Member::new(command));
        let mut looking = Allowance::new(INTERVAL, ADVANCE);
        let mut asking = Allowance::new(NVML_INTERVAL, NVML_ADVANCE);
        loop {
            looking.spend(processor_time_of(|| self.look()));
            self.ask_nvml(&mut asking);
            if receiver.recv_timeout(looking.time_until_due()) == Err(RecvTimeoutError::Disconnected) {
                break;
            }
        }
        let deadline = Instant::now() + GRACE;
        loop {
            self.look();
            self.ask_nvml(&mut asking);
            let is_awaited = |member: &Member| member.may_yet_use_gpu() || member.is_ending();
            if Instant::now() > deadline || !self.members.values().any(is_awaited) {
                break;
            }
            thread::sleep(INTERVAL);
        }
        // One may have handed over to a child since the last look.
        self.look();
        for member in self.members.into_values() {
            self.seen.unrecorded.extend(member.may_yet_use_gpu().then(|| member.as_survivor()));
            member.add_to(&mut self.seen);
        }
        self.seen
    }

    fn look(&mut self) {
        let pids = procfs::pids();
        self.strangers.retain(|pid| pids.contains(pid));
        let is_new = |pid: &u32| !self.strangers.contains(pid) && !self.members.contains_key(pid);
        self.sort_out(pids.iter().copied().filter(is_new).collect());
        for (_, member) in self.members.extract_if(|pid, _| !pids.contains(pid)) {
            member.add_to(&mut self.seen);
        }
        for member in self.members.values_mut() {
            member.look(&self.run, &mut self.libraries);
        }
    }

    /// A parent may be as new as its child, and have the higher pid.
    fn sort_out(&mut self, newcomers: Vec<u32>) {
        let mut undecided = Vec::new();
        for pid in newcomers {
            let is_marked = match self.mark {
                Some(mark) => mark.is_on(pid),
                None => procfs::has_run_variable(pid, &self.run),
            };
            if is_marked {
                self.members.insert(pid, Member::new(pid));
            } else if let Some(parent) = procfs::parent(pid) {
                undecided.push((pid, parent));
            }
        }
        while let Some(index) = undecided.iter().position(|(_, parent)| self.members.contains_key(parent)) {
            let (pid, _) = undecided.swap_remove(index);
            self.members.insert(pid, Member::new(pid));
        }
        self.strangers.extend(undecided.into_iter().map(|(pid, _)| pid));
    }

    /// In a container NVML may list the host's pids. One of those counts only if a suspect happens to have it too.
    fn ask_nvml(&mut self, allowance: &mut Allowance) {
        if !self.members.values().any(Member::is_suspect) || !allowance.time_until_due().is_zero() {
            return;
        }
        let began = Instant::now();
        let listed = with_nvml(|nvml| Vec::from_iter(nvml.devices().filter_map(|device| device.processes()).flatten()));
        allowance.spend(began.elapsed());
        for (pid, member) in self.members.iter_mut().filter(|(_, member)| member.is_suspect()) {
            let own: Vec<_> = listed.iter().flatten().filter(|usage| usage.pid == *pid).collect();
            if !own.is_empty() {
                member.note_use(own.iter().map(|usage| usage.bytes).sum());
            }
        }
    }
}

/// Unlike the time on the wall, it does not rise when the job keeps every processor busy.
fn processor_time_of(work: impl FnOnce()) -> Duration {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let before = now();
    work();
    now().saturating_sub(before)
}
