//! Locks that nobody waits for without end.
//!
//! A signal handler can interrupt a thread that holds a lock of ours, and never return: it calls `exit`, or leaves by
//! `longjmp`. The destructors that then run make CUDA calls, or join threads that do. With ordinary locks the program
//! would hang. Blocking signals would prevent that, but costs two system calls where a whole event takes less than one.
//!
//! So a lock knows which thread holds it. A thread that meets its own name there gives up at once, and any other after
//! [`PATIENCE`]. [Giving up](super::stop) ends the recording, and the program's call goes through unrecorded.
//!
//! A lock is released by a plain store, which does not wait for the cache misses of the stores before it. That leaves no
//! way to wake a waiter, so waiters spin briefly and then nap.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::time::{Duration, Instant};

use super::thread_words::thread_pointer;
use super::{clock, fork, stop};

/// Far longer than any work that is done under a lock, on a machine that is swapping too.
const PATIENCE: Duration = Duration::from_secs(5);
const SPINS: usize = 200;
const LONGEST_NAP: Duration = Duration::from_millis(1);

const FREE: usize = 0;
/// Set in the holder's name once a waiter has lost patience, so that no other need wait as long.
const WRITTEN_OFF: usize = 1;

#[derive(Default)]
pub struct Lock<T> {
    holder: AtomicUsize,
    value: UnsafeCell<T>,
}

// SAFETY: a guard is the only way to the value, and there is one guard at a time.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Guard<'a, T>(&'a Lock<T>);

/// Why a lock will not be had.
#[derive(Clone, Copy)]
pub struct Stuck(pub &'static str);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { holder: AtomicUsize::new(FREE), value: UnsafeCell::new(value) }
    }

    #[inline]
    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        self.holder.compare_exchange(FREE, thread_pointer(), Acquire, Relaxed).ok().map(|_| Guard(self))
    }

    /// Only for work that is [contained](super::contain), which it may abandon.
    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        self.lock_unless_stuck().unwrap_or_else(|Stuck(reason)| stop::give_up(reason))
    }

    #[inline]
    pub fn lock_unless_stuck(&self) -> Result<Guard<'_, T>, Stuck> {
        self.try_lock().map_or_else(|| self.wait(), Ok)
    }

    pub(super) fn is_locked(&self) -> bool {
        self.holder.load(SeqCst) != FREE
    }

    #[cold]
    fn wait(&self) -> Result<Guard<'_, T>, Stuck> {
        let (mut awaited, mut patience) = (FREE, Patience::default());
        loop {
            for _ in 0..SPINS {
                let holder = self.holder.load(Relaxed);
                if holder == FREE
                    && let Some(guard) = self.try_lock()
                {
                    return Ok(guard);
                }
                if holder != awaited {
                    (awaited, patience) = (holder, Patience::default());
                }
                std::hint::spin_loop();
            }
            if awaited == thread_pointer() {
                return Err(Stuck(stop::INTERRUPTED));
            }
            if awaited & WRITTEN_OFF != 0 {
                return Err(Stuck("a thread never came back from the library's own work"));
            }
            if !patience.nap() {
                let _ = self.holder.compare_exchange(awaited, awaited | WRITTEN_OFF, Relaxed, Relaxed);
            }
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this is the only guard.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the only guard.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.holder.store(FREE, Release);
    }
}

/// A lock in a `static`. A forked child goes on using it, so no fork happens while it is held.
pub struct ProcessLock<T>(Lock<T>);

/// The fields are dropped in this order.
pub struct ProcessGuard<'a, T> {
    guard: Guard<'a, T>,
    _no_fork: fork::HeldOff,
}

impl<T> ProcessLock<T> {
    pub const fn new(value: T) -> Self {
        Self(Lock::new(value))
    }

    /// Only for work that is [contained](super::contain), which it may abandon.
    pub fn lock(&self) -> ProcessGuard<'_, T> {
        self.lock_unless_stuck().unwrap_or_else(|Stuck(reason)| stop::give_up(reason))
    }

    #[inline]
    pub fn lock_unless_stuck(&self) -> Result<ProcessGuard<'_, T>, Stuck> {
        let _no_fork = fork::hold_off();
        Ok(ProcessGuard { guard: self.0.lock_unless_stuck()?, _no_fork })
    }
}

impl<T> Deref for ProcessGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for ProcessGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

/// The time that a thread has spent waiting for one thing.
#[derive(Default)]
pub(super) struct Patience(Duration);

impl Patience {
    /// False once it has run out. A nap rather than a yield, so that a holder of lower priority gets to run.
    pub fn nap(&mut self) -> bool {
        let began = Instant::now();
        super::keep_errno(|| clock::nap((self.0 / 8).clamp(Duration::from_micros(1), LONGEST_NAP)));
        // A nap that took far longer means that the whole process was stopped, and the holder with it.
        self.0 += began.elapsed().min(10 * LONGEST_NAP);
        self.0 < PATIENCE
    }
}
