//! Sets of signals, to block them and to take them as they arrive. `rustix` leaves these calls to the C library.

use std::ffi::c_int;
use std::{io, mem, ptr};

#[derive(Clone, Copy)]
pub struct SignalSet(libc::sigset_t);

pub struct Arrival {
    pub signal: c_int,
    /// How it was sent, such as `SI_KERNEL`.
    pub code: c_int,
    pub sender: libc::pid_t,
}

impl SignalSet {
    pub fn of(signals: impl IntoIterator<Item = c_int>) -> Self {
        // SAFETY: a set is plain bits, and both functions only write to it. A number that is no signal is refused.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigemptyset(&mut set);
            for signal in signals {
                libc::sigaddset(&mut set, signal);
            }
            Self(set)
        }
    }

    /// Like the next two, it acts on the calling thread, and returns what was blocked before.
    pub fn block(&self) -> io::Result<Self> {
        self.change_mask(libc::SIG_BLOCK)
    }

    pub fn unblock(&self) -> io::Result<Self> {
        self.change_mask(libc::SIG_UNBLOCK)
    }

    pub fn block_only(&self) -> io::Result<Self> {
        self.change_mask(libc::SIG_SETMASK)
    }

    /// Waits for one of these signals, which must be blocked, and takes it.
    pub fn wait(&self) -> io::Result<Arrival> {
        loop {
            match self.take_within(None) {
                // Being stopped and continued ends the wait too.
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }

    /// Takes one of these signals, if any is pending.
    pub fn take(&self) -> Option<Arrival> {
        self.take_within(Some(&libc::timespec { tv_sec: 0, tv_nsec: 0 })).ok()
    }

    fn take_within(&self, limit: Option<&libc::timespec>) -> io::Result<Arrival> {
        // SAFETY: `siginfo_t` is plain data, all of it set here or by the kernel. The limit is null or a reference.
        unsafe {
            let mut details: libc::siginfo_t = mem::zeroed();
            match libc::sigtimedwait(&self.0, &mut details, limit.map_or(ptr::null(), ptr::from_ref)) {
                -1 => Err(io::Error::last_os_error()),
                signal => Ok(Arrival { signal, code: details.si_code, sender: details.si_pid() }),
            }
        }
    }

    fn change_mask(&self, how: c_int) -> io::Result<Self> {
        let mut before = Self::of([]);
        // SAFETY: both pointers are to whole sets.
        match unsafe { libc::pthread_sigmask(how, &self.0, &mut before.0) } {
            0 => Ok(before),
            error => Err(io::Error::from_raw_os_error(error)),
        }
    }
}
