//! The little that every process does, whether or not it will use CUDA, and the clock that starts with it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::time::{Duration, SystemTime};

use crate::guest::{self, output};

/// In nanoseconds of the monotonic clock.
static STARTED: AtomicU64 = AtomicU64::new(0);

/// What the program may have changed by the time that it first uses CUDA.
pub struct Startup {
    pub variables: Vec<(OsString, OsString)>,
    pub directory: PathBuf,
    pub stderr: Option<output::FileIdentity>,
}

#[cfg_attr(not(test), unsafe(link_section = ".init_array"))]
#[used]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn construct() {
        guest::keep_errno(|| {
            guest::contain(|| {
                Startup::get();
                crate::loader::modules::current();
            })
        });
    }
    construct
};

impl Startup {
    /// Other libraries' constructors run before ours, and may use CUDA.
    pub fn get() -> &'static Self {
        static STARTUP: OnceLock<Startup> = OnceLock::new();
        STARTUP.get_or_init(|| {
            register_handlers();
            Self {
                variables: our_variables().collect(),
                directory: std::env::current_dir().unwrap_or_default(),
                stderr: output::identity(libc::STDERR_FILENO),
            }
        })
    }
}

pub fn our_variables() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CULEAK_"))
}

/// As early as can be, so that ours run after everyone else's, both before a fork and at exit.
pub fn register_handlers() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        restart_clock();
        // Panics are told once, by the session.
        std::panic::set_hook(Box::new(|_| ()));
        guest::fork::register();
        crate::exit::register();
    });
}

pub fn restart_clock() {
    STARTED.store(nanoseconds(libc::CLOCK_MONOTONIC), Relaxed);
}

/// Since the process started.
pub fn seconds() -> f64 {
    since_start(libc::CLOCK_MONOTONIC)
}

/// Up to a few milliseconds behind [`seconds`], and several times quicker.
#[inline]
pub fn rough_seconds() -> f64 {
    since_start(libc::CLOCK_MONOTONIC_COARSE)
}

pub fn started_at() -> SystemTime {
    SystemTime::now() - Duration::from_secs_f64(seconds())
}

#[inline]
fn since_start(clock: libc::clockid_t) -> f64 {
    nanoseconds(clock).saturating_sub(STARTED.load(Relaxed)) as i64 as f64 * 1e-9
}

#[inline]
fn nanoseconds(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
