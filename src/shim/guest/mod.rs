//! What it takes to live in another program's process without being noticed.

mod brief;
pub mod fork;
mod heap;
pub mod output;
pub mod readable;
mod sanitizers;
mod thread;

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use brief::{BriefGuard, BriefLock};
pub use thread::{Scope, State, Thread};

/// Under the size of a huge page, which the kernel would clear on each switch.
pub const SMALL_STACK: usize = 1 << 20;
pub const LARGE_STACK: usize = 16 << 20;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

/// A panic has already stopped the recording, so what a poisoned lock guards is only ever read once more, or dropped.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub fn keep_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: libc gives each thread an `errno` that lasts as long as the thread.
    unsafe {
        let errno = libc::__errno_location();
        let before = *errno;
        let result = work();
        *errno = before;
        result
    }
}

/// Lets no panic out: the recording stops instead.
#[inline]
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            crate::session::stop(message.unwrap_or("a panic"));
        })
        .ok()
}

/// For all but the quick paths: the caller's stack may be 16 KiB, and its thread may be cancelled at any system call.
#[cold]
pub fn on_own_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    struct Uncancellable(c_int);
    impl Drop for Uncancellable {
        fn drop(&mut self) {
            // SAFETY: the state is the one that the thread had.
            unsafe { pthread_setcancelstate(self.0, &mut 0) };
        }
    }
    const PTHREAD_CANCEL_DISABLE: c_int = 1;
    let mut before = Uncancellable(0);
    // SAFETY: the pointer is to a live integer.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut before.0) };
    stacker::grow(bytes, work)
}

pub fn page_bytes() -> usize {
    // SAFETY: the call has no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Asks for a value to be brought into the cache, without waiting for it.
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>() as usize;
    for line in (start & !63..start + size_of_val(value)).step_by(64) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch changes nothing and never faults.
        unsafe {
            std::arch::asm!("prefetcht1 [{}]", in(reg) line, options(nostack, nomem, preserves_flags))
        };
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch changes nothing and never faults.
        unsafe {
            std::arch::asm!("prfm pldl2keep, [{}]", in(reg) line, options(nostack, nomem, preserves_flags))
        };
    }
}
