//! Makes sure that a forked child finds none of our process-wide locks held. All else it builds anew.
//!
//! A child has only the thread that forked, so a lock that any other held would stay held for good. The usual cure is to
//! take every lock before the fork. That needs a list of them, and leaves the forking thread holding them all when a
//! signal handler calls `exit`.
//!
//! Here a thread passes a gate before it takes such a lock. A fork closes the gate and waits until nobody is inside. The
//! forking thread then holds nothing but the gate, and may itself pass through.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

use super::lock::{Guard, Lock, Patience};
use super::thread_words;

static GATE: Lock<()> = Lock::new(());
static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);
static IS_CHILD: AtomicBool = AtomicBool::new(false);

// No destructor, since registering one takes the loader's lock.
thread_local! {
    static CLOSED_GATE: Cell<Option<ManuallyDrop<Guard<'static, ()>>>> = const { Cell::new(None) };
}

pub fn register() {
    // SAFETY: the handlers take no arguments and never unwind.
    unsafe { libc::pthread_atfork(Some(close_gate), Some(open_gate), Some(in_child)) };
}

pub fn is_child() -> bool {
    IS_CHILD.load(Relaxed)
}

/// No other thread forks while this lives.
pub struct HeldOff {
    depth_before: u32,
}

/// For our own locks, and for calls during which libc holds one that a child would inherit, such as `dl_iterate_phdr`.
#[inline]
pub fn hold_off() -> HeldOff {
    let depth_before = depth();
    if depth_before == 0 {
        THREADS_INSIDE.fetch_add(1, SeqCst);
        if GATE.is_locked() {
            wait_at_gate();
        }
    }
    thread_words().fork_depth.set(depth_before + 1);
    HeldOff { depth_before }
}

/// A gate that is stuck belongs to a fork that will not be finished, so it is passed too.
#[cold]
fn wait_at_gate() {
    THREADS_INSIDE.fetch_sub(1, SeqCst);
    let _gate = GATE.lock_unless_stuck();
    THREADS_INSIDE.fetch_add(1, SeqCst);
}

impl Drop for HeldOff {
    #[inline]
    fn drop(&mut self) {
        return_to(self.depth_before);
    }
}

#[inline]
pub(super) fn depth() -> u32 {
    thread_words().fork_depth.get()
}

/// Also after work that was abandoned, and so dropped nothing.
#[inline]
pub(super) fn return_to(depth: u32) {
    if thread_words().fork_depth.replace(depth) != 0 && depth == 0 {
        THREADS_INSIDE.fetch_sub(1, SeqCst);
    }
}

/// If a thread never comes out, the fork goes ahead. The child then gives up on that thread's lock, as the parent would.
extern "C" fn close_gate() {
    CLOSED_GATE.set(GATE.lock_unless_stuck().ok().map(ManuallyDrop::new));
    std::sync::atomic::fence(SeqCst);
    let mut patience = Patience::default();
    while THREADS_INSIDE.load(SeqCst) > usize::from(depth() != 0) && patience.nap() {}
}

extern "C" fn open_gate() {
    drop(CLOSED_GATE.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    IS_CHILD.store(true, Relaxed);
    THREADS_INSIDE.store(usize::from(depth() != 0), SeqCst);
    open_gate();
}
