//! Plays a program's recorded events to the ledger, on a clock of its own, and reports on the record.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufReader};
use std::path::Path;

use culeak_record::captured::{Frame, SourceFrame, Stack};
use culeak_record::{DeviceInfo, Function, Kind, Language, Module, Process, Role, Sample, Snapshot, State, Writer};
use culeak_report::{ProcessReport, Reason, Reporter, Settings, Suppressions, pools};
use serde::Deserialize;

use crate::ledger::{Account, ContextId, Ending, Key, Ledger, Operation, Resource, Shortage, Space};

pub const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");

thread_local! {
    static NOW: Cell<f64> = const { Cell::new(0.0) };
}

/// As `tests/corpus/record.py` writes it.
#[derive(Clone, Default, Deserialize)]
pub struct Stream {
    pub program: String,
    pub exit_status: Option<i32>,
    pub frames: Vec<StreamFrame>,
    pub sites: Vec<StreamSite>,
    pub events: Vec<Event>,
}

#[derive(Clone, Default, Deserialize)]
pub struct StreamFrame {
    pub module: Option<String>,
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub is_own: bool,
}

#[derive(Clone, Deserialize)]
pub struct StreamSite {
    pub kind: String,
    pub role: String,
    pub api: String,
    pub stack: Vec<usize>,
}

/// An object is named by how many have been made after it.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    At(f64),
    Make(usize, u64),
    Free(u64),
    Collect(u64),
    Reclaim(u64),
    Resize(u64, i64),
    Fail(usize, u64),
    Work(u64),
    /// These two name objects by their numbers, from 1.
    Use(Vec<u64>),
    Table(u64),
    Host(u64),
    Device(u64),
    /// For tests, which must not change the other objects' names: one that is never freed.
    Lose(usize, u64),
}

/// Each object has 64 GiB of addresses to itself.
fn key_for(site: &Account, object: u64) -> Key {
    Key { space: if site.operation.kind.is_memory() { Space::Address } else { Space::Handle }, id: object << 36 }
}

impl Stream {
    pub fn read(path: &Path) -> Self {
        let mut json = Vec::new();
        lzma_rs::xz_decompress(&mut BufReader::new(std::fs::File::open(path).unwrap()), &mut json).unwrap();
        serde_json::from_slice(&json).unwrap()
    }

    pub fn source(&self) -> String {
        std::fs::read_to_string(Path::new(TESTS).join(&self.program)).unwrap()
    }

    pub fn report(&self) -> ProcessReport {
        Self::report_on(self.snapshot(), None)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.play().unwrap()
    }

    pub fn report_on(snapshot: Snapshot, without: Option<Reason>) -> ProcessReport {
        let (settings, suppressions) = (Settings::default(), Suppressions::default());
        Reporter::new(&settings, &suppressions).without(without).report(snapshot, None)
    }

    fn play(&self) -> io::Result<Snapshot> {
        NOW.set(0.0);
        let mut writer = Writer::create(Err(io::ErrorKind::Unsupported.into()), &Process::default())?;
        let device = writer.device(&DeviceInfo { ordinal: 0, name: None, uuid: None, capacity: Some(80 << 30) })?;
        let ledger = Ledger::new(writer, || NOW.get());
        let sites = (0..self.sites.len()).map(|site| self.account(site, &ledger)).collect::<io::Result<Vec<_>>>()?;
        let sample = |bytes| Sample { seconds: NOW.get(), total_bytes: bytes, unexplained_bytes: bytes };
        let (mut made, mut keys) = (0, vec![Key { space: Space::Address, id: 0 }]);
        for (position, event) in (1 << 27..).zip(&self.events) {
            ledger.catch_up()?;
            let key = |object: u64| keys[object as usize];
            let make = |site: usize, key, bytes| {
                let resource = Resource { key, bytes, context: ContextId::NONE };
                ledger.make(sites[site], resource, NOW.get())
            };
            match *event {
                Event::At(seconds) => NOW.set(seconds),
                Event::Make(site, bytes) => {
                    made += 1;
                    keys.push(key_for(sites[site], made));
                    make(site, keys[made as usize], bytes)?
                }
                Event::Lose(site, bytes) => make(site, key_for(sites[site], position), bytes)?,
                Event::Free(later) => ledger.resources.end(key(made - later), Ending::Freed)?,
                Event::Collect(later) => ledger.resources.end(key(made - later), Ending::Collected)?,
                Event::Reclaim(later) => ledger.resources.end(key(made - later), Ending::Reclaimed)?,
                Event::Resize(later, change) => _ = ledger.resources.resize(key(made - later), change, NOW.get())?,
                Event::Fail(site, bytes) => {
                    let requested_bytes = Some(bytes).filter(|&bytes| bytes != 0);
                    ledger.failures.add(sites[site], Shortage { requested_bytes, ..Shortage::default() })?
                }
                Event::Work(calls) => {
                    for _ in 0..calls {
                        ledger.accounts.count_work(1, NOW.get());
                        ledger.catch_up()?;
                    }
                }
                Event::Use(ref objects) if ledger.survivors.is_watching() => {
                    let (memory, handles): (Vec<Key>, _) =
                        objects.iter().map(|&object| key(object)).partition(|key| key.space == Space::Address);
                    ledger.survivors.note_addresses(&Vec::from_iter(memory.iter().map(|key| key.id)));
                    handles.into_iter().for_each(|key| ledger.survivors.note_handle(key));
                }
                Event::Table(object) if ledger.survivors.is_watching() => {
                    ledger.survivors.note_table([key(object)].into_iter())
                }
                Event::Use(_) | Event::Table(_) => {}
                Event::Host(bytes) => ledger.header.host_samples.push(sample(bytes)),
                Event::Device(bytes) => device.samples.push(sample(bytes)),
            }
        }
        ledger.header.finish(self.exit_status.map_or(State::Killed(None), State::Exited), NOW.get());
        let snapshot = ledger.book.lock().writer.contents().snapshot().unwrap();
        Ok(self.with_names(snapshot))
    }

    /// A native frame's offset is its index in the stream. One more frame keeps sites apart whose stacks were trimmed alike.
    fn account(&self, index: usize, ledger: &Ledger) -> io::Result<&'static Account> {
        let site = &self.sites[index];
        let native = |path: &str, offset: usize| {
            let module = Module { path: path.into(), ..Module::default() };
            Frame::Native { module: module.into(), offset: offset as u64 }
        };
        let frame = |&at: &usize| match self.frames[at].clone() {
            StreamFrame { module: Some(module), .. } => native(&module, at),
            StreamFrame { function, file, line, .. } => {
                let (function, file) = (function.unwrap_or_default(), file.unwrap_or_default());
                Frame::Source(SourceFrame { language: Language::Python, function, file, line })
            }
        };
        let frames = site.stack.iter().map(frame).chain([native("/usr/lib/start.so", self.frames.len() + index)]);
        let roles = HashMap::from([("program", Role::Program), ("library", Role::Library), ("segment", Role::Segment)]);
        let kind = match pools::of_blocks(&site.api) {
            Some(pool) if *pool == pools::PYTORCH_PINNED => Kind::PinnedBlock,
            _ => Kind::all().find(|kind| kind.name() == site.kind).unwrap(),
        };
        let operation = Operation { kind, api: site.api.clone().leak(), device: Some(0) };
        ledger.accounts.of_stack(operation, roles[&*site.role], &Stack { frames: frames.collect(), is_cut: false })
    }

    fn with_names(&self, mut snapshot: Snapshot) -> Snapshot {
        for (id, frame) in (0..).zip(&snapshot.frames) {
            if let culeak_record::Frame::Native { offset, .. } = frame
                && let Some(StreamFrame { function, file, line, is_own, .. }) =
                    self.frames.get(*offset as usize).cloned()
            {
                snapshot.names.functions.insert(id, vec![Function { name: function, file, line, is_users: is_own }]);
            }
        }
        snapshot
    }
}
