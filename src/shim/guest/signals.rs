//! Keeps our work from raising signals in the program, and from taking the program's.

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::zeroed;
use std::ptr::null_mut;

/// Writes that would raise SIGPIPE or SIGXFSZ just fail.
pub fn without_write_signals<T>(write: impl FnOnce() -> T) -> T {
    const SIGNALS: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
    let (before, pending) = (mask(libc::SIG_BLOCK, &set_of(&SIGNALS)), pending_signals());
    let result = write();
    for signal in SIGNALS {
        // SAFETY: both sets are initialised, and a zero timeout returns at once.
        unsafe {
            if libc::sigismember(&pending, signal) == 0 {
                libc::sigtimedwait(&set_of(&[signal]), null_mut(), &zeroed());
            }
        }
    }
    mask(libc::SIG_SETMASK, &before);
    result
}

/// For work that is brief and waits for nothing.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    let mut all = set_of(&[]);
    // SAFETY: the set is initialised.
    unsafe { libc::sigfillset(&mut all) };
    let before = mask(libc::SIG_BLOCK, &all);
    let result = work();
    mask(libc::SIG_SETMASK, &before);
    result
}

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    // SAFETY: zeros are the empty set, and the signals are valid.
    unsafe {
        let mut set = zeroed();
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

fn mask(how: c_int, signals: &libc::sigset_t) -> libc::sigset_t {
    let mut before = set_of(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(how, signals, &mut before) };
    before
}

fn pending_signals() -> libc::sigset_t {
    let mut pending = set_of(&[]);
    // SAFETY: the set is initialised.
    unsafe { libc::sigpending(&mut pending) };
    pending
}

/// Starts a thread that takes none of the program's signals. Rust's own way calls `dlsym`, and so erases a pending error.
pub fn spawn(body: extern "C" fn(*mut c_void) -> *mut c_void, argument: *mut c_void) -> io::Result<libc::pthread_t> {
    let mut thread = 0;
    // SAFETY: `thread` is writable, and the body is a safe function.
    match without_signals(|| unsafe { libc::pthread_create(&mut thread, std::ptr::null(), body, argument) }) {
        0 => Ok(thread),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}
