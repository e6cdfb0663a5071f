//! Stacks of our own, for all but the quick paths: the caller's may be 16 KiB.
//!
//! Mapping a stack takes a lock that all of a process's threads share, and unmapping one interrupts every processor that
//! runs them. So stacks are kept for the next use. There are as many as there have been threads on a slow path at once.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::*};

use corosensei::stack::{DefaultStack, Stack};

use super::stop::{self, contain};

/// Under the size of a huge page, which the kernel would clear whole.
const SMALL_BYTES: usize = 1 << 20;
const LARGE_BYTES: usize = 16 << 20;
/// Each stack's lowest words are this and its size. The addresses that our work leaves there are no pointers of the program's.
const SIGNATURE: usize = usize::from_ne_bytes(*b"culeak/s");

static KEPT: [AtomicPtr<DefaultStack>; 64] = [const { AtomicPtr::new(null_mut()) }; 64];

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

/// Only for work that is contained, which it may abandon.
#[cold]
pub fn on_own_stack<T>(work: impl FnOnce() -> T) -> T {
    let mut stack = take_kept().unwrap_or_else(|| Box::new(map(SMALL_BYTES)));
    let result = run_on(&mut stack, work);
    keep(stack);
    result.unwrap_or_else(|| stop::abandon())
}

/// The same, for reading debug information, which recurses deeply.
#[cold]
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    let result = run_on(&mut map(LARGE_BYTES), work);
    result.unwrap_or_else(|| stop::abandon())
}

/// The thread may be cancelled at any system call, so that is put off meanwhile.
fn run_on<T>(stack: &mut DefaultStack, work: impl FnOnce() -> T) -> Option<T> {
    const PTHREAD_CANCEL_DISABLE: c_int = 1;
    let mut before = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut before) };
    let result = corosensei::on_stack(stack, || contain(work));
    // SAFETY: the state is the one that the thread had.
    unsafe { pthread_setcancelstate(before, &mut 0) };
    result
}

fn map(bytes: usize) -> DefaultStack {
    let stack = DefaultStack::new(bytes).unwrap_or_else(|_| stop::give_up(stop::OUT_OF_MEMORY));
    let lowest = stack.base().get() - bytes;
    // SAFETY: the stack has so many writable bytes below its base, and is not yet in use.
    unsafe { (lowest as *mut [usize; 2]).write([SIGNATURE, bytes]) };
    stack
}

/// The size of the stack of ours that starts with these words, if one does.
pub fn stack_bytes_at([signature, bytes]: [usize; 2]) -> Option<usize> {
    (signature == SIGNATURE && matches!(bytes, SMALL_BYTES | LARGE_BYTES)).then_some(bytes)
}

fn take_kept() -> Option<Box<DefaultStack>> {
    let filled = KEPT.iter().filter(|slot| !slot.load(Relaxed).is_null());
    let stack = filled.map(|slot| slot.swap(null_mut(), Acquire)).find(|stack| !stack.is_null())?;
    // SAFETY: `keep` made the pointer from a box, and the swap has made it ours alone.
    Some(unsafe { Box::from_raw(stack) })
}

fn keep(stack: Box<DefaultStack>) {
    let stack = Box::into_raw(stack);
    if !KEPT.iter().any(|slot| slot.compare_exchange(null_mut(), stack, Release, Relaxed).is_ok()) {
        // SAFETY: no slot took the pointer, so it is still ours.
        drop(unsafe { Box::from_raw(stack) });
    }
}
