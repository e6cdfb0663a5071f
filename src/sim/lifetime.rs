//! The driver's start, its shutdown at exit, and its passage through `fork`.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::api::{Error, Out, Result, api, require};
use crate::arena::{self, Arena};
use crate::config::config;
use crate::state::{State, state};

const NEW: u8 = 0;
const RUNNING: u8 = 1;
const SHUT_DOWN: u8 = 2;
static PHASE: AtomicU8 = AtomicU8::new(NEW);

#[inline]
pub fn admit(function: &str) -> Result {
    match PHASE.load(Relaxed) {
        RUNNING => Ok(()),
        _ if ["cuGetProcAddress", "cuDriverGetVersion", "cuGetError"].iter().any(|s| function.starts_with(s)) => Ok(()),
        NEW if function == "cuInit" => Ok(()),
        NEW => Err(Error::NotInitialized),
        _ => Err(Error::Deinitialized),
    }
}

api! {
    fn cuInit @ 2000 (flags: u32) {
        require(flags == 0)?;
        if config().devices.is_empty() {
            return Err(Error::NoDevice);
        }
        if PHASE.swap(RUNNING, Relaxed) == NEW {
            // SAFETY: the handlers take no arguments, and this library is never unloaded.
            unsafe {
                libc::atexit(shut_down);
                libc::pthread_atfork(Some(lock_all), Some(unlock_all), Some(unlock_all));
            }
        }
        Ok(())
    }

    fn cuDriverGetVersion @ 2020 (version: Out<i32>) {
        version.set(config().version)
    }

    fn cuGetErrorName @ 6000 | cuGetErrorString @ 6000 (status: u32, text: Out<*const std::ffi::c_char>) {
        let name = match status {
            0 => c"CUDA_SUCCESS",
            1 => c"CUDA_ERROR_INVALID_VALUE",
            2 => c"CUDA_ERROR_OUT_OF_MEMORY",
            3 => c"CUDA_ERROR_NOT_INITIALIZED",
            4 => c"CUDA_ERROR_DEINITIALIZED",
            _ => c"CUDA_ERROR_UNKNOWN",
        };
        text.set(name.as_ptr())
    }
}

extern "C" fn shut_down() {
    PHASE.store(SHUT_DOWN, Relaxed);
}

type AllLocks = (MutexGuard<'static, State>, Vec<MutexGuard<'static, Arena>>);

thread_local! {
    /// Without a destructor, so that it is still there when an exit handler forks.
    static HELD_FOR_FORK: ManuallyDrop<Cell<Option<AllLocks>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

extern "C" fn lock_all() {
    HELD_FOR_FORK.with(|held| held.set(Some((state(), arena::each().collect()))));
}

extern "C" fn unlock_all() {
    HELD_FOR_FORK.with(|held| held.set(None));
}
