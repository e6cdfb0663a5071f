//! All that is kept for a process from its first use of CUDA. A forked child starts a session of its own.

mod copier;
mod process;
mod storage;

use std::io;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering::*};

use culeak_record::{Note, roll};
use culeak_report::Settings;

use self::storage::Storage;
use crate::guest::output::complain;
use crate::guest::{ProcessLock, clock, on_own_stack};
use crate::ledger::Ledger;
use crate::measure::{Budgets, Devices};
use crate::stack::{Atlas, JuliaNames};
use crate::startup::{self, Startup};

static STARTING: ProcessLock<()> = ProcessLock::new(());
/// Functions that pass through unrecorded. They are often looked up before there is a record to say so.
static UNWATCHED: ProcessLock<Vec<String>> = ProcessLock::new(Vec::new());
static CURRENT: AtomicPtr<Session> = AtomicPtr::new(std::ptr::null_mut());
/// The process that last set out to start a session.
static STARTER: AtomicU32 = AtomicU32::new(0);

pub struct Session {
    pid: u32,
    pub is_in_a_run: bool,
    pub storage: Storage,
    pub settings: Settings,
    pub ledger: Ledger,
    pub devices: Devices,
    pub budgets: Budgets,
    pub julia_names: JuliaNames,
    pub log_callback: crate::hooks::Registration,
    /// We destroyed the contexts for `CULEAK_RESET_AT_EXIT`, so the program's later frees are bound to fail.
    pub has_reset: AtomicBool,
    /// The record has all that the program did, so no trouble of ours from here on makes it incomplete.
    pub is_over: AtomicBool,
}

#[inline]
pub fn current() -> Option<&'static Session> {
    // SAFETY: the pointer is null or to a session that is never freed.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

/// `None` also in a child made by `vfork` or `clone`, which has its parent's session.
pub fn of_this_process() -> Option<&'static Session> {
    current().filter(|session| session.pid == std::process::id())
}

#[cold]
pub fn start() -> io::Result<&'static Session> {
    STARTER.store(std::process::id(), Relaxed);
    on_own_stack(|| {
        let alone = STARTING.lock();
        if let Some(session) = current() {
            return Ok(session);
        }
        let session = Box::leak(Box::new(Session::new()?));
        CURRENT.store(session, Release);
        drop(alone);
        session.tell_of_file_error();
        crate::exit::watch_other_endings();
        crate::package::watcher::start();
        Ok(&*session)
    })
}

pub fn forget() {
    CURRENT.store(std::ptr::null_mut(), Release);
}

/// For a process that used CUDA and could not even start its session: tells its run, and returns its settings.
pub fn own_up_to_missing_record() -> Option<Settings> {
    if STARTER.load(Relaxed) != std::process::id() {
        return None;
    }
    roll::sign(&process::identify(), None);
    Some(Settings::from_vars(variables()).0)
}

pub fn tell_of_stop(reason: &str) {
    match of_this_process() {
        Some(session) if session.is_over.load(Relaxed) => return,
        Some(session) => session.ledger.header.stop(reason),
        None => {}
    }
    complain(format_args!("recording has stopped, and the program carries on: {reason}"));
}

/// Those from the start come first, so that a program can set its own, and can also clear its environment.
fn variables() -> impl Iterator<Item = (std::ffi::OsString, std::ffi::OsString)> {
    let from_start = &Startup::get().variables;
    from_start.iter().cloned().chain(startup::our_variables().filter(|variable| !from_start.contains(variable)))
}

pub fn note_unwatched(function: &str) {
    let mut unwatched = UNWATCHED.lock();
    if !unwatched.iter().any(|known| known == function) {
        unwatched.push(function.into());
    }
}

impl Session {
    fn new() -> io::Result<Self> {
        let (settings, complaints) = Settings::from_vars(variables());
        complaints.into_iter().for_each(complain);
        let process = process::describe();
        let (storage, writer) = Storage::open(&settings, &process)?;
        Ok(Self {
            pid: process.pid,
            is_in_a_run: process.run.is_some(),
            storage,
            settings,
            ledger: Ledger::new(writer, clock::seconds),
            devices: Devices::default(),
            budgets: Budgets::default(),
            julia_names: JuliaNames::default(),
            log_callback: Default::default(),
            has_reset: AtomicBool::new(false),
            is_over: AtomicBool::new(false),
        })
    }

    /// Writes what has been learned about the process outside of any event.
    pub fn catch_up(&self, atlas: &Atlas) -> io::Result<()> {
        self.tell_of_file_error();
        let imported = atlas.modules.list.iter().flat_map(|module| module.unknown_imports.iter().cloned());
        let unwatched =
            UNWATCHED.lock().clone().into_iter().chain(imported).map(|function| Note::Unwatched { function });
        let languages =
            atlas.python.iter().map(|python| python.note()).chain(atlas.julia.iter().map(|julia| julia.note()));
        let holders = match crate::package::watcher::was_given() {
            true => Some(Note::HoldersSought),
            false => (self.settings.holders && atlas.python.is_some()).then_some(Note::HoldersUnavailable),
        };
        let skipped = self.budgets.has_skipped_a_cost().then_some(Note::MeasuringSkipped);
        unwatched.chain(languages).chain(holders).chain(skipped).try_for_each(|note| self.ledger.note(note))
    }

    fn tell_of_file_error(&self) {
        self.storage.complain_of(self.ledger.with_writer(|writer| writer.take_file_error()));
    }
}
