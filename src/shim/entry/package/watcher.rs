//! Gives the package a thread from the first use of CUDA, so that other Python processes stay single-threaded.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::guest::{Flag, ProcessLock, contain, keep_errno, signals};
use crate::session;

type Body = extern "C" fn(*mut c_void) -> *mut c_void;

const BETWEEN_POLLS: Duration = Duration::from_millis(50);
/// With very many sites, the polls are spaced out so as to take no more than one part in this many of a processor.
const REST_PER_POLL: u32 = 100;

static HAS_ENDED: Flag = Flag::new();
static WATCHER: ProcessLock<Watcher> = ProcessLock::new(Watcher { body: None, thread: None });

struct Watcher {
    body: Option<Body>,
    thread: Option<libc::pthread_t>,
}

/// `body` is run in a forked child too, if that uses CUDA. False if another interpreter has given one.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_watch(body: Body) -> bool {
    let give = || {
        let mut watcher = WATCHER.lock();
        if watcher.body.is_some() {
            return false;
        }
        *watcher = Watcher { body: Some(body), thread: None };
        session::HAS_HOLDER_SEARCH.store(true, Relaxed);
        HAS_ENDED.lower();
        drop(watcher);
        if session::current().is_some() {
            start();
        }
        true
    };
    keep_errno(|| contain(give)).unwrap_or(false)
}

/// Waits, for `least_seconds` or more, until a search is due. False once the watch has ended.
///
/// The polling is here so that a program in which nothing grows is never asked for the GIL.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_await_growth(least_seconds: f64) -> bool {
    let (began, mut rest) = (Instant::now(), BETWEEN_POLLS);
    while !HAS_ENDED.wait(rest) {
        let polled = Instant::now();
        if super::ask(|ledger| Ok(ledger.holders.poll_for_growth())) && began.elapsed().as_secs_f64() >= least_seconds {
            return true;
        }
        rest = BETWEEN_POLLS.max(polled.elapsed().min(BETWEEN_POLLS) * REST_PER_POLL);
    }
    false
}

/// Waits for the body to return, and starts it no more.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_end_watch() {
    HAS_ENDED.raise();
    let take_thread = || {
        let mut watcher = WATCHER.lock();
        watcher.body = None;
        watcher.thread.take()
    };
    if let Some(Some(thread)) = contain(take_thread) {
        // SAFETY: the thread is this process's, and nobody else has it to join.
        unsafe { libc::pthread_join(thread, null_mut()) };
    }
}

pub fn start() {
    let mut watcher = WATCHER.lock();
    if let (Some(body), None) = (watcher.body, watcher.thread) {
        watcher.thread = signals::spawn(body, null_mut()).ok();
    }
}

pub fn forget_thread() {
    contain(|| WATCHER.lock().thread = None);
}
