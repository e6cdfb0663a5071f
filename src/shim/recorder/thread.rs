//! What we keep for each thread. It lives on our heap, because thread-local storage comes out of the thread's stack.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::*};

use super::Local;
use crate::guest::{ProcessLock, contain, keep_errno, stop, thread_words};
use crate::ledger::{Node, OwnerId};
use crate::stack::{Unwinder, in_waiting_frame};

static RETIREMENT: ProcessLock<Retirement> = ProcessLock::new(Retirement { key: None, spare: Vec::new() });
static ACTIVITIES: boxcar::Vec<Activity> = boxcar::Vec::new();

pub struct Thread {
    /// The innermost hook that is waiting for its real function, and an address in that hook's frame.
    scope: Cell<Option<(Scope, usize)>>,
    activity: &'static Activity,
    /// A hook has only forwarded, because this thread was in a hook already.
    pub has_missed_a_call: Cell<bool>,
    pub engine: Cell<Engine>,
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

/// What a thread is doing for PyTorch's autograd engine.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Engine {
    #[default]
    Outside,
    Evaluating(Node),
    /// After the last node come the pass's callbacks, in which FSDP makes gradients.
    AfterNode,
    /// Anywhere from the first node on. Without `--holders`, nodes need not be told apart.
    InPass,
}

/// Odd while its thread is in a call that may change what the device holds. Alone in its cache line.
#[derive(Default)]
#[repr(align(128))]
struct Activity(AtomicU64);

struct Retirement {
    /// Its destructor tells us that a thread ends.
    key: Option<libc::pthread_key_t>,
    /// The states of threads that have ended, with their caches still warm.
    spare: Vec<Spare>,
}

struct Spare(&'static Thread);

// SAFETY: a state becomes spare only as its thread ends, so one thread at a time uses it.
unsafe impl Send for Spare {}

impl Thread {
    /// `None` if there is no memory for it.
    #[inline]
    pub fn current() -> Option<&'static Self> {
        Self::known().or_else(Self::adopt)
    }

    /// `None` before the thread's first hook.
    #[inline]
    pub fn known() -> Option<&'static Self> {
        // SAFETY: only `adopt` stores a pointer there, to a state that is never freed.
        unsafe { thread_words().state.get().cast::<Self>().as_ref() }
    }

    /// Also true after a `longjmp` out of one, until the next [`Self::scope`].
    #[inline]
    pub fn is_in_a_hook(&self) -> bool {
        self.scope.get().is_some()
    }

    pub fn is_at_our_work(&self) -> bool {
        self.state.try_borrow_mut().is_err()
    }

    /// Whether a signal handler has taken this thread out of a hook, so that the hooks which it reaches only forward.
    pub fn is_interrupted() -> bool {
        Self::known().is_some_and(|thread| thread.is_at_our_work() || thread.scope() == Scope::Driver)
    }

    /// An address in the function that called the hook.
    pub fn caller() -> Option<usize> {
        let mut state = Self::current()?.state.try_borrow_mut().ok()?;
        contain(|| state.unwinder.caller())?
    }

    #[cold]
    fn adopt() -> Option<&'static Self> {
        let adopt = || {
            let mut retirement = RETIREMENT.lock();
            let thread = retirement.spare.pop().map_or_else(Self::create, |spare| spare.0);
            thread_words().state.set(std::ptr::from_ref(thread).cast());
            retirement.key = retirement.key.or_else(create_retirement_key);
            (thread, retirement.key)
        };
        keep_errno(|| {
            let (thread, key) = contain(adopt)?;
            if let Some(key) = key {
                // SAFETY: the key exists, and its destructor ignores the value.
                unsafe { libc::pthread_setspecific(key, std::ptr::from_ref(thread).cast()) };
            }
            Some(thread)
        })
    }

    fn create() -> &'static Self {
        let activity = &ACTIVITIES[ACTIVITIES.push(Activity::default())];
        let (scope, has_missed_a_call, engine, state) = Default::default();
        Box::leak(Box::new(Self { scope, activity, has_missed_a_call, engine, state }))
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
        if scope != Scope::Program && keep_errno(|| contain(look)) == Some(Some(false)) {
            self.leave(None);
            return Scope::Program;
        }
        scope
    }

    /// Calls the real function. Exceptions pass through.
    #[inline]
    pub fn within<T: Default>(&self, scope: Scope, call: &dyn Fn() -> T) -> T {
        struct Restore<'a>(&'a Thread, Option<(Scope, usize)>);
        impl Drop for Restore<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.leave(self.1);
            }
        }
        let mut result = T::default();
        in_waiting_frame(&mut |anchor| {
            let _restore = Restore(self, self.scope.replace(Some((scope, anchor))));
            self.activity.0.store(self.activity.0.load(Relaxed) | 1, Relaxed);
            result = call();
        });
        result
    }

    #[inline]
    fn leave(&self, outer: Option<(Scope, usize)>) {
        self.scope.set(outer);
        if outer.is_none() {
            self.activity.0.store((self.activity.0.load(Relaxed) | 1) + 1, Release);
        }
    }

    /// In a forked child, whose other threads are gone.
    pub fn forget_others() {
        ACTIVITIES.iter().for_each(|(_, activity)| activity.0.store(0, Relaxed));
    }

    /// Changes whenever another thread makes a call. `None` while one is in the middle of one.
    pub fn activity_of_others(&self) -> Option<u64> {
        let others = ACTIVITIES.iter().map(|(_, other)| other).filter(|other| !std::ptr::eq(*other, self.activity));
        others.map(|other| Some(other.0.load(Acquire)).filter(|count| count.is_multiple_of(2))).sum()
    }
}

fn create_retirement_key() -> Option<libc::pthread_key_t> {
    extern "C" fn retire(_: *mut c_void) {
        let Some(thread) = Thread::known() else { return };
        thread_words().state.set(std::ptr::null());
        thread.leave(None);
        thread.engine.take();
        if let Ok(mut state) = thread.state.try_borrow_mut() {
            state.unwinder.forget_stack();
            if !stop::has_stopped() {
                keep_errno(|| contain(|| state.local.note_end_of_thread()));
            }
            drop(state);
            contain(|| RETIREMENT.lock().spare.push(Spare(thread)));
        }
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and the destructor never unwinds.
    (unsafe { libc::pthread_key_create(&mut key, Some(retire)) } == 0).then_some(key)
}
