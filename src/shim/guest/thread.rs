//! What we keep for each thread. It lives on our heap, because thread-local storage comes out of the thread's stack.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::*};
use std::sync::{Mutex, OnceLock};

use super::lock;
use crate::ledger::OwnerId;
use crate::recorder::Local;
use crate::stack::Unwinder;

/// The states of threads that have ended, with their caches still warm.
pub(super) static SPARE: Mutex<Vec<Spare>> = Mutex::new(Vec::new());
static ACTIVITIES: boxcar::Vec<Activity> = boxcar::Vec::new();

thread_local! {
    // No destructor: registering one takes the loader's lock.
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

pub struct Thread {
    /// The innermost hook that is waiting for its real function, and an address in that hook's frame.
    scope: Cell<Option<(Scope, usize)>>,
    activity: &'static Activity,
    /// Borrowed while we do our own work, so a hook that is reached from there only forwards.
    pub state: RefCell<State>,
}

#[derive(Default)]
pub struct State {
    pub unwinder: Unwinder,
    pub local: Local,
}

/// Whose the calls are that a thread makes now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Program,
    /// Inside a call that is being recorded. Any hook reached from it is the same call, past another interposer.
    Driver,
    /// Inside a library, working for a plan or handle.
    Owner(OwnerId),
    /// Inside a framework's allocator.
    Pool,
    /// Inside a cuDNN algorithm search.
    Search,
}

/// Odd while its thread is in a call that may change what the device holds. Alone in its cache line.
#[derive(Default)]
#[repr(align(128))]
struct Activity(AtomicU64);

pub(super) struct Spare(&'static Thread);

// SAFETY: a state becomes spare only as its thread ends, so one thread at a time uses it.
unsafe impl Send for Spare {}

impl Thread {
    #[inline]
    pub fn current() -> &'static Self {
        CURRENT.get().unwrap_or_else(Self::adopt)
    }

    /// Whether this thread was interrupted in our own work, and so may hold our locks.
    pub fn is_interrupted() -> bool {
        CURRENT.get().is_some_and(|thread| thread.state.try_borrow_mut().is_err())
    }

    #[cold]
    fn adopt() -> &'static Self {
        let spare = lock(&SPARE).pop();
        let thread = spare.map_or_else(
            || {
                let activity = &ACTIVITIES[ACTIVITIES.push(Activity::default())];
                &*Box::leak(Box::new(Self { scope: Cell::new(None), activity, state: RefCell::default() }))
            },
            |spare| spare.0,
        );
        CURRENT.set(Some(thread));
        if let Some(key) = retirement_key() {
            // SAFETY: the key exists, and its destructor expects a `Thread`.
            unsafe { libc::pthread_setspecific(key, std::ptr::from_ref(thread).cast()) };
        }
        thread
    }

    #[inline]
    pub fn scope(&self) -> Scope {
        self.scope.get().map_or(Scope::Program, |(scope, anchor)| self.check(scope, anchor))
    }

    /// Quicker, and wrong after a `longjmp` until the next [`Self::scope`].
    #[inline]
    pub fn unchecked_scope(&self) -> Scope {
        self.scope.get().map_or(Scope::Program, |(scope, _)| scope)
    }

    /// A `longjmp` can leave a hook without running any code of ours, so look for its frame.
    #[cold]
    fn check(&self, scope: Scope, anchor: usize) -> Scope {
        let look = || Some(self.state.try_borrow_mut().ok()?.unwinder.is_inside_hook(anchor));
        if scope != Scope::Program && super::keep_errno(|| super::contain(look)) == Some(Some(false)) {
            self.leave(None);
            return Scope::Program;
        }
        scope
    }

    /// Calls the real function. Exceptions pass through.
    #[inline]
    pub fn within<T: Default>(&self, scope: Scope, call: &dyn Fn() -> T) -> T {
        let mut result = T::default();
        self.wait_for(scope, &mut || result = call());
        result
    }

    /// One function for every hook, so that the unwinder can know its frame.
    #[inline(never)]
    pub fn wait_for(&self, scope: Scope, call: &mut dyn FnMut()) {
        struct Restore<'a>(&'a Thread, Option<(Scope, usize)>);
        impl Drop for Restore<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.leave(self.1);
            }
        }
        let restore = Restore(self, self.scope.get());
        self.scope.set(Some((scope, &raw const restore as usize)));
        self.activity.0.store(self.activity.0.load(Relaxed) | 1, Relaxed);
        call();
    }

    #[inline]
    fn leave(&self, outer: Option<(Scope, usize)>) {
        self.scope.set(outer);
        if outer.is_none() {
            self.activity.0.store((self.activity.0.load(Relaxed) | 1) + 1, Release);
        }
    }

    /// Changes whenever another thread makes a call. `None` while one is in the middle of one.
    pub fn activity_of_others(&self) -> Option<u64> {
        let others = ACTIVITIES.iter().map(|(_, other)| other).filter(|other| !std::ptr::eq(*other, self.activity));
        others.map(|other| Some(other.0.load(Acquire)).filter(|count| count.is_multiple_of(2))).sum()
    }
}

/// In a forked child, whose other threads are gone.
pub(super) fn forget_others() {
    ACTIVITIES.iter().for_each(|(_, activity)| activity.0.store(0, Relaxed));
}

fn retirement_key() -> Option<libc::pthread_key_t> {
    extern "C" fn retire(_: *mut c_void) {
        let Some(thread) = CURRENT.take() else { return };
        thread.leave(None);
        if let Ok(mut state) = thread.state.try_borrow_mut() {
            state.unwinder.forget_stack();
            drop(state);
            lock(&SPARE).push(Spare(thread));
        }
    }
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let _no_fork = super::fork::hold_off();
    *KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` is writable, and the destructor never unwinds.
        (unsafe { libc::pthread_key_create(&mut key, Some(retire)) } == 0).then_some(key)
    })
}
