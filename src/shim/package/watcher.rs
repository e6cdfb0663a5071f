//! Gives the package a thread from the first use of CUDA, so that other Python processes stay single-threaded.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use crate::guest::output::without_signals;
use crate::guest::{keep_errno, lock};
use crate::session;

type Body = extern "C" fn(*mut c_void) -> *mut c_void;

const BETWEEN_POLLS: Duration = Duration::from_millis(50);
/// With very many sites, the polls are spaced out so as to take no more than one part in this many of a processor.
const REST_PER_POLL: u32 = 100;

static ENDED: Condvar = Condvar::new();
pub static WATCHER: Mutex<Watcher> = Mutex::new(Watcher { body: None, thread: None, was_given: false });

pub struct Watcher {
    body: Option<Body>,
    thread: Option<libc::pthread_t>,
    was_given: bool,
}

/// `body` is run in a forked child too, if that uses CUDA. False if another interpreter has given one.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_watch(body: Body) -> bool {
    let mut watcher = lock(&WATCHER);
    if watcher.body.is_some() {
        return false;
    }
    *watcher = Watcher { body: Some(body), thread: None, was_given: true };
    drop(watcher);
    if session::current().is_some() {
        keep_errno(start);
    }
    true
}

/// Waits, for `least_seconds` or more, until a search is due. False once the watch has ended.
///
/// The polling is here so that a program in which nothing grows is never asked for the GIL.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_await_growth(least_seconds: f64) -> bool {
    let (began, mut rest) = (Instant::now(), BETWEEN_POLLS);
    while ENDED
        .wait_timeout_while(lock(&WATCHER), rest, |watcher| watcher.body.is_some())
        .is_ok_and(|end| end.1.timed_out())
    {
        let polled = Instant::now();
        if super::ask(|ledger| Ok(ledger.poll_for_growth())) && began.elapsed().as_secs_f64() >= least_seconds {
            return true;
        }
        rest = BETWEEN_POLLS.max(polled.elapsed().min(BETWEEN_POLLS) * REST_PER_POLL);
    }
    false
}

/// Waits for the body to return, and starts it no more.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_end_watch() {
    let mut watcher = lock(&WATCHER);
    watcher.body = None;
    let thread = watcher.thread.take();
    drop(watcher);
    ENDED.notify_all();
    // SAFETY: the thread is this process's, and nobody else has it to join.
    thread.map(|thread| unsafe { libc::pthread_join(thread, null_mut()) });
}

pub fn start() {
    let mut watcher = lock(&WATCHER);
    if let (Some(body), None) = (watcher.body, watcher.thread) {
        let mut thread = 0;
        // SAFETY: `thread` is writable, and the body ignores its argument.
        let status = without_signals(|| unsafe { libc::pthread_create(&mut thread, null(), body, null_mut()) });
        watcher.thread = (status == 0).then_some(thread);
    }
}

pub fn was_given() -> bool {
    lock(&WATCHER).was_given
}

pub fn forget_thread() {
    lock(&WATCHER).thread = None;
}
