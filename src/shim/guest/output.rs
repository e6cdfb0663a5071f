//! Our words on the program's stderr, without a signal and without writing into a file of the program's.

use std::ffi::c_int;
use std::fs::File;
use std::io::Write;
use std::mem::{ManuallyDrop, zeroed};
use std::os::fd::FromRawFd;
use std::ptr::null_mut;

use crate::startup::Startup;

/// A file's device and inode.
pub type FileIdentity = (u64, u64);

pub fn identity(descriptor: c_int) -> Option<FileIdentity> {
    // SAFETY: zeros are a valid `stat`, and the call only fills it in.
    unsafe {
        let mut about: libc::stat = zeroed();
        (libc::fstat(descriptor, &mut about) == 0).then_some((about.st_dev, about.st_ino))
    }
}

pub fn complain(message: impl std::fmt::Display) {
    write_to_stderr(&format!("culeak: {message}\n"));
}

pub fn write_to_stderr(text: &str) {
    if !text.is_empty() && is_still_for_messages() {
        // SAFETY: the descriptor is open, and the file is never dropped, so it stays open.
        let mut stderr = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) });
        without_write_signals(|| drop(stderr.write_all(text.as_bytes())));
    }
}

/// A daemon may have closed descriptor 2 and opened its data there. One that redirects it on purpose sends stdout along.
fn is_still_for_messages() -> bool {
    let now = identity(libc::STDERR_FILENO);
    // SAFETY: the call takes only a number.
    let is_terminal = || unsafe { libc::isatty(libc::STDERR_FILENO) } == 1;
    now.is_some() && (now == Startup::get().stderr || now == identity(libc::STDOUT_FILENO) || is_terminal())
}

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

/// A thread that is started from `work` takes none of the program's signals.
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
