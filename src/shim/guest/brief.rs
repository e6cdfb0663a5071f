//! A lock for the few nanoseconds that an event takes. Unlike the standard one, it is released by a plain store, which
//! does not wait for the cache misses of the stores before it.

use spin::mutex::{SpinMutex, SpinMutexGuard};

const SPINS: usize = 200;

#[derive(Default)]
pub struct BriefLock<T>(SpinMutex<T>);

pub type BriefGuard<'a, T> = SpinMutexGuard<'a, T>;

impl<T> BriefLock<T> {
    #[inline]
    pub fn try_lock(&self) -> Option<BriefGuard<'_, T>> {
        self.0.try_lock()
    }

    #[inline]
    pub fn lock(&self) -> BriefGuard<'_, T> {
        self.try_lock().unwrap_or_else(|| self.wait())
    }

    /// Sleeps rather than yields, so that a holder of lower priority gets to run.
    #[cold]
    fn wait(&self) -> BriefGuard<'_, T> {
        loop {
            for _ in 0..SPINS {
                std::hint::spin_loop();
                if let Some(guard) = (!self.0.is_locked()).then(|| self.try_lock()).flatten() {
                    return guard;
                }
            }
            let moment = libc::timespec { tv_sec: 0, tv_nsec: 1000 };
            // SAFETY: the pointer is to a live value. Unlike libc's function, the system call cannot cancel the thread.
            unsafe { libc::syscall(libc::SYS_nanosleep, &raw const moment, 0_usize) };
        }
    }
}
