//! Makes sure that a forked child finds none of our process-wide locks held. All else it builds anew.

use std::any::Any;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use dlmalloc::Dlmalloc;

use super::{heap, lock, thread};
use crate::loader::{modules, redirect};
use crate::package::watcher;
use crate::{session, startup};

static GATE: RwLock<()> = RwLock::new(());
static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// The heap comes first, since dropping the others needs it.
type Held = (MutexGuard<'static, Dlmalloc>, Box<dyn Any>);

thread_local! {
    static HELD: Cell<Option<ManuallyDrop<Held>>> = const { Cell::new(None) };
}

pub fn register() {
    // SAFETY: the handlers take no arguments and never unwind.
    unsafe { libc::pthread_atfork(Some(prepare), Some(release), Some(in_child)) };
}

/// For calls during which libc holds a lock that a child would inherit, such as `dl_iterate_phdr`.
pub fn hold_off() -> RwLockReadGuard<'static, ()> {
    GATE.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn is_child() -> bool {
    IS_CHILD.load(Relaxed)
}

extern "C" fn prepare() {
    let others = Box::new((
        lock(&session::STARTING),
        GATE.write().unwrap_or_else(PoisonError::into_inner),
        lock(&modules::CURRENT),
        lock(&redirect::WRITING),
        lock(&session::UNWATCHED),
        lock(&thread::SPARE),
        lock(&watcher::WATCHER),
    ));
    HELD.set(Some(ManuallyDrop::new((lock(&heap::HEAP), others))));
}

extern "C" fn release() {
    drop(HELD.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    release();
    IS_CHILD.store(true, Relaxed);
    startup::restart_clock();
    thread::forget_others();
    session::forget();
    watcher::forget_thread();
}
