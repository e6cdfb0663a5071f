//! A flag that one thread raises and others wait for. It takes no lock, so it works in a signal handler and after a fork.

use std::sync::atomic::{AtomicU32, Ordering::*};
use std::time::{Duration, Instant};

use libc::{FUTEX_PRIVATE_FLAG, FUTEX_WAIT, FUTEX_WAKE, SYS_futex};

use super::clock::timespec;

#[derive(Default)]
pub struct Flag(AtomicU32);

impl Flag {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    pub fn raise(&self) {
        self.0.store(1, Release);
        // SAFETY: the pointer is to a live word.
        unsafe { libc::syscall(SYS_futex, self.0.as_ptr(), FUTEX_WAKE | FUTEX_PRIVATE_FLAG, i32::MAX) };
    }

    pub fn lower(&self) {
        self.0.store(0, Release);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Acquire) != 0
    }

    /// Returns whether it was raised in time.
    pub fn wait(&self, longest: Duration) -> bool {
        let began = Instant::now();
        while !self.is_raised() {
            let Some(left) = longest.checked_sub(began.elapsed()) else { return false };
            // SAFETY: the pointers are to live values.
            unsafe { libc::syscall(SYS_futex, self.0.as_ptr(), FUTEX_WAIT | FUTEX_PRIVATE_FLAG, 0, &timespec(left)) };
        }
        true
    }
}
