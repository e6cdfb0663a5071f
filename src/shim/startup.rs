//! The little that every process does, whether or not it will use CUDA.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Once, OnceLock};

use crate::guest::{self, Thread, clock, output, stop};
use crate::package::watcher;
use crate::session;

/// What the program may have changed by the time that it first uses CUDA.
pub struct Startup {
    pub variables: Vec<(OsString, OsString)>,
    pub directory: PathBuf,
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
            Self { variables: our_variables().collect(), directory: std::env::current_dir().unwrap_or_default() }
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
        clock::restart();
        output::remember_stderr();
        stop::on_stop(session::tell_of_stop);
        // Panics are told once, by the session.
        std::panic::set_hook(Box::new(|_| ()));
        guest::fork::register();
        // SAFETY: the handler takes no arguments and never unwinds.
        unsafe { libc::pthread_atfork(None, None, Some(start_afresh_in_child)) };
        crate::exit::register();
    });
}

extern "C" fn start_afresh_in_child() {
    clock::restart();
    Thread::forget_others();
    session::forget();
    watcher::forget_thread();
}
