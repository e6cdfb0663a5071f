//! All that is kept for a process from its first use of CUDA. A forked child starts a session of its own.

mod process;

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::*};

use culeak_record::{Note, Writer, folder};
use culeak_report::Settings;

use crate::guest::output::complain;
use crate::guest::{SMALL_STACK, lock, on_own_stack};
use crate::ledger::Ledger;
use crate::measure::{Devices, Schedule};
use crate::stack::{Atlas, JuliaNames};
use crate::startup::{self, Startup};

pub static STARTING: Mutex<()> = Mutex::new(());
/// Functions that pass through unrecorded. They are often looked up before there is a record to say so.
pub static UNWATCHED: Mutex<Vec<String>> = Mutex::new(Vec::new());
static CURRENT: AtomicPtr<Session> = AtomicPtr::new(std::ptr::null_mut());
static HAS_STOPPED: AtomicBool = AtomicBool::new(false);

pub struct Session {
    pid: u32,
    folder: PathBuf,
    pub settings: Settings,
    pub ledger: Ledger,
    pub devices: Devices,
    pub schedule: Schedule,
    pub julia_names: JuliaNames,
    pub log_callback: crate::hooks::Registration,
    /// We destroyed the contexts for `CULEAK_RESET_AT_EXIT`, so the program's later frees are bound to fail.
    pub has_reset: AtomicBool,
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
    on_own_stack(SMALL_STACK, || {
        let alone = lock(&STARTING);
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

#[inline]
pub fn has_stopped() -> bool {
    HAS_STOPPED.load(Relaxed)
}

/// After a fault of our own, every hook only forwards.
#[cold]
pub fn stop(reason: &str) {
    if !HAS_STOPPED.swap(true, Relaxed) {
        complain(format_args!("recording has stopped, and the program carries on: {reason}"));
        let reason = reason.into();
        current().map(|session| crate::guest::contain(|| session.ledger.note(Note::Fault { reason })));
    }
}

pub fn note_unwatched(function: &str) {
    let mut unwatched = lock(&UNWATCHED);
    if !unwatched.iter().any(|known| known == function) {
        unwatched.push(function.into());
    }
}

impl Session {
    fn new() -> io::Result<Self> {
        // Those from the start come first, so that a program can set its own, and can also clear its environment.
        let (settings, complaints) = Settings::from_vars(
            Startup::get()
                .variables
                .iter()
                .cloned()
                .chain(startup::our_variables().filter(|variable| !Startup::get().variables.contains(variable))),
        );
        complaints.into_iter().for_each(complain);
        let process = process::describe();
        let (folder, prepared) = match &settings.dir {
            Some(name) => {
                let folder = name.expand(&process);
                let made = DirBuilder::new().recursive(true).mode(0o777).create(&folder);
                (folder, made)
            }
            None => {
                let folder = Startup::get().directory.join(folder::default_path());
                let made = folder::prepare_default(&folder);
                (folder, made)
            }
        };
        let ledger = Ledger::new(Writer::create(prepared.map(|()| &*folder), &process)?, startup::seconds);
        let (devices, schedule, julia_names, log_callback, has_reset) = Default::default();
        Ok(Self { pid: process.pid, folder, settings, ledger, devices, schedule, julia_names, log_callback, has_reset })
    }

    /// Writes what has been learned about the process outside of any event.
    pub fn catch_up(&self, atlas: &Atlas) -> io::Result<()> {
        self.tell_of_file_error();
        let imported = atlas.modules.list.iter().flat_map(|module| module.unknown_imports.iter().cloned());
        let unwatched =
            lock(&UNWATCHED).clone().into_iter().chain(imported).map(|function| Note::Unwatched { function });
        let languages =
            atlas.python.iter().map(|python| python.note()).chain(atlas.julia.iter().map(|julia| julia.note()));
        let holders = match crate::package::watcher::was_given() {
            true => Some(Note::HoldersSought),
            false => (self.settings.holders && atlas.python.is_some()).then_some(Note::HoldersUnavailable),
        };
        unwatched.chain(languages).chain(holders).try_for_each(|note| self.ledger.note(note))
    }

    fn tell_of_file_error(&self) {
        if let Some(error) = self.ledger.with_writer(Writer::take_file_error) {
            complain(format_args!(
                "cannot keep a record in {:?}: {error}. It stays in memory, so only the report at exit is whole; \
                 CULEAK_DIR names another folder",
                self.folder
            ));
        }
    }
}
