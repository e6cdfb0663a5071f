//! All that is kept for a process from its first use of CUDA. A forked child starts a session of its own.

mod copier;
mod facts;
mod process;
mod startup;
mod storage;
mod truncation;

use std::io;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU32, Ordering::*};

use culeak_record::roll;
use culeak_report::Settings;

pub use self::facts::HAS_HOLDER_SEARCH;
pub use self::startup::{ON_LOAD, Startup, variables};
use self::storage::Storage;
use crate::guest::output::complain;
use crate::guest::{Lock, ProcessLock, clock, linked_table, on_own_stack};
use crate::ledger::{Account, Ledger};
use crate::measure::{Budgets, Devices};
use crate::stack::JuliaNames;

linked_table! {
    /// Run once a session has started, for what a process that never uses CUDA is spared.
    pub static ON_START: [fn()];
}

static STARTING: ProcessLock<()> = ProcessLock::new(());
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
    /// The site that registered cuDNN's current log callback.
    pub log_callback: Lock<Option<&'static Account>>,
    /// The stacks of the threads that wait for a framework's own threads.
    pub computations: Lock<Vec<&'static Account>>,
    pub has_frameless_blocks: AtomicBool,
    /// We destroyed the contexts for `CULEAK_RESET_AT_EXIT`, so the program's later frees are bound to fail.
    pub has_reset: AtomicBool,
    /// What was taken to be freed after the driver had shut down, less the calls that were shown to be frees.
    pub unproven_frees: AtomicI64,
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
        truncation::guard();
        session.tell_of_file_error();
        ON_START.iter().for_each(|step| step());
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
            computations: Lock::default(),
            has_frameless_blocks: AtomicBool::new(false),
            has_reset: AtomicBool::new(false),
            unproven_frees: AtomicI64::new(0),
            is_over: AtomicBool::new(false),
        })
    }

    fn tell_of_file_error(&self) {
        let error = self.ledger.book.lock().writer.take_file_error();
        self.storage.complain_of(error);
    }
}
