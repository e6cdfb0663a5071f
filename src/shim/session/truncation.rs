//! Keeps the program alive if someone truncates its record, as a clean-up job or a stray `>` may.
//!
//! The next store to the mapping then raises SIGBUS, and no lock or mode keeps root from causing that. So we handle that one
//! signal. For a fault in the record, plain memory takes the file's place and the recording stops. Any other goes where it would
//! have gone without us.

use std::ffi::{c_int, c_void};
use std::mem::{transmute, zeroed};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libc::{SA_ONSTACK, SA_SIGINFO, SIG_DFL, SIG_IGN, SIGBUS, sigaction, siginfo_t};

use crate::guest::{keep_errno, stop};

static PROGRAMS_ACTION: OnceLock<sigaction> = OnceLock::new();

/// Once in a process and its forked children. A handler that the program installs later replaces ours.
pub fn guard() {
    // SAFETY: zeros are a valid action, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut programs: sigaction = zeroed();
        sigaction(SIGBUS, null(), &mut programs);
        // A signal that is ignored stays so across `exec`, which it would not behind a handler.
        if programs.sa_sigaction == SIG_IGN || PROGRAMS_ACTION.set(programs).is_err() {
            return;
        }
        // Go requires every handler to use its own stacks.
        let stack = if programs.sa_sigaction == SIG_DFL { SA_ONSTACK } else { 0 };
        let (sa_sigaction, sa_flags) = (handle as *const () as usize, programs.sa_flags | stack | SA_SIGINFO);
        sigaction(SIGBUS, &sigaction { sa_sigaction, sa_flags, ..programs }, null_mut());
    }
}

extern "C-unwind" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel has filled it in. A positive code is a fault, which has an address.
    let fault = unsafe { info.as_ref().filter(|info| info.si_code > 0).map(|info| info.si_addr() as usize) };
    if fault.is_some_and(|address| keep_errno(|| leave_the_file(address))) {
        return;
    }
    let Some(programs) = PROGRAMS_ACTION.get() else { return };
    // SAFETY: the flags say which of the two signatures the program's handler has.
    unsafe {
        if programs.sa_sigaction == SIG_DFL {
            sigaction(SIGBUS, programs, null_mut());
            // A fault comes again by itself, with its own address.
            if fault.is_none() {
                libc::raise(SIGBUS);
            }
        } else if programs.sa_flags & SA_SIGINFO == 0 {
            transmute::<usize, extern "C-unwind" fn(c_int)>(programs.sa_sigaction)(signal);
        } else {
            let handler = transmute::<usize, extern "C-unwind" fn(c_int, *mut siginfo_t, *mut c_void)>;
            handler(programs.sa_sigaction)(signal, info, context);
        }
    }
}

/// Returns whether the address is in the record, and can now be used again.
fn leave_the_file(address: usize) -> bool {
    let Some(contents) = super::current().map(|session| session.storage.contents) else { return false };
    let has_left = contents.holds(address) && contents.replace_with_zeros().is_ok();
    if has_left {
        stop::stop("the record's file was truncated");
    }
    has_left
}
