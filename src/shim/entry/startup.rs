//! The little that every process does, whether or not it will use CUDA.

use std::arch::naked_asm;
use std::sync::Once;

use culeak_report::Settings;
use linkme::distributed_slice;

use super::package::watcher;
use super::{children, exit};
use crate::guest::{self, clock, output, stop};
use crate::loader::{modules, redirect};
use crate::recorder::Thread;
use crate::session::{self, Startup};
use crate::{pools, scan};

#[cfg_attr(not(test), unsafe(link_section = ".init_array"))]
#[used]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn construct() {
        guest::keep_errno(|| {
            guest::contain(|| {
                Startup::get();
                children::watch(&modules::current());
            })
        });
    }
    construct
};

/// Tells us of each library that is loaded. A hook of `dlopen` would not do: that reads its caller's address to find
/// `RUNPATH`. But each library's `_init` calls this function, with the loader's lock held and before its constructors.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[unsafe(naked)]
pub extern "C" fn __gmon_start__() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("endbr64", "mov rdi, [rsp]", "jmp {}", sym loaded);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("hint #34", "mov x0, x30", "b {}", sym loaded);
}

extern "C" fn loaded(caller: usize) {
    guest::keep_errno(|| {
        guest::contain(|| {
            register_handlers();
            let modules = modules::refresh();
            redirect::up_to(&modules, caller);
            pools::watch_limit(&modules, caller);
            scan::watch_heap_of(&modules, caller, || Settings::from_vars(session::variables()).0.wants_scan());
        })
    });
}

#[distributed_slice(session::ON_START)]
fn on_first_use_of_cuda() {
    exit::watch_other_endings();
    watcher::start();
}

/// As early as can be, so that ours run after everyone else's, both before a fork and at exit.
#[distributed_slice(session::ON_LOAD)]
fn register_handlers() {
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
        exit::register();
    });
}

extern "C" fn start_afresh_in_child() {
    clock::restart();
    Thread::forget_others();
    session::forget();
    watcher::forget_thread();
}
