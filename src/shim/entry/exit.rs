//! The end of the process: the last sample, the reset if one was asked for, and the report.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use culeak_record::{Names, State};
use culeak_report::{Rule, Settings};

use crate::guest::sanitizers::unchecked_by_valgrind;
use crate::guest::{self, clock, on_large_stack, on_own_stack, output, signals, stop};
use crate::loader::{modules, redirect};
use crate::recorder::Thread;
use crate::session::{self, Session};
use crate::stack::{CodeMap, Phase};

#[linkme::distributed_slice(crate::loader::IMPORTS)]
static REDIRECTED: &[&str] = &["_exit", "_Exit", "kill"];

static REAL_EXIT_NOW: AtomicUsize = AtomicUsize::new(0);
static REAL_KILL: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    fn on_exit(handler: extern "C-unwind" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    fn __cxa_at_quick_exit(handler: extern "C" fn(*mut c_void, c_int), module: *mut c_void) -> c_int;
}

/// A handler given to `on_exit` at load time runs after every destructor, so their frees count, and is told the status.
pub fn register() {
    extern "C-unwind" fn at_the_very_end(status: c_int, _: *mut c_void) {
        if let Some(new_status) = guest::keep_errno(|| finish(State::Exited(status & 0xff))) {
            // SAFETY: glibc lets a handler call `exit` again, and unlike `_exit` that still flushes the program's output.
            unsafe { libc::exit(new_status) };
        }
    }
    /// It runs after the program's own, and glibc gives it the status too.
    extern "C" fn at_quick_exit(_: *mut c_void, status: c_int) {
        note_sudden_exit(status);
    }
    // SAFETY: the handlers ignore their pointers.
    unsafe {
        on_exit(at_the_very_end, std::ptr::null_mut());
        __cxa_at_quick_exit(at_quick_exit, std::ptr::null_mut());
    }
}

/// For the endings that run no handler: `_exit`, and Python's way of ending after Ctrl-C.
pub fn watch_other_endings() {
    let modules = modules::current();
    let real = |name| modules.definer(name).and_then(|module| module.address_of(name));
    if let Some(address) = real("_exit") {
        REAL_EXIT_NOW.store(address, Relaxed);
        redirect::in_initial_modules(&modules, "_exit", exit_now as *const () as usize);
        redirect::in_initial_modules(&modules, "_Exit", exit_now as *const () as usize);
    }
    if let Some(address) = real("kill").filter(|_| modules.definer("Py_GetVersion").is_some()) {
        REAL_KILL.store(address, Relaxed);
        redirect::in_initial_modules(&modules, "kill", kill as *const () as usize);
    }
}

/// Safe in a signal handler and after `vfork`, as `_exit` is.
fn note_sudden_exit(status: c_int) {
    if let Some(session) = session::of_this_process() {
        session.ledger.header.finish(State::Exited(status & 0xff), clock::seconds());
        session.storage.finish();
    }
}

extern "C" fn exit_now(status: c_int) -> ! {
    note_sudden_exit(status);
    // SAFETY: the address is that of `_exit`, stored before any call could come here.
    unsafe { std::mem::transmute::<usize, extern "C" fn(c_int) -> !>(REAL_EXIT_NOW.load(Relaxed))(status) }
}

/// After a `KeyboardInterrupt`, Python shuts down and then sends itself the signal.
extern "C" fn kill(pid: libc::pid_t, signal: c_int) -> c_int {
    let python_is_gone = || {
        let mut state = Thread::current()?.state.try_borrow_mut().ok()?;
        state.unwinder.code_map().python.as_ref().map(|python| python.phase() == Phase::Gone)
    };
    if signal == libc::SIGINT && pid as u32 == std::process::id() && guest::contain(python_is_gone) == Some(Some(true))
    {
        guest::keep_errno(|| finish(State::Killed(Some(signal))));
    }
    // SAFETY: the address is that of `kill`, stored before any call could come here.
    unsafe {
        std::mem::transmute::<usize, extern "C" fn(libc::pid_t, c_int) -> c_int>(REAL_KILL.load(Relaxed))(pid, signal)
    }
}

/// Returns the status to exit with instead, if there is one.
fn finish(state: State) -> Option<c_int> {
    let Some(session) = session::of_this_process() else {
        return status_if_unchecked(&guest::contain(session::own_up_to_missing_record)??, state);
    };
    let (storage, settings) = (&session.storage, &session.settings);
    let wants_report = culeak_report::is_wanted_at_exit(settings, state);
    let is_sound = close_record(session, state);
    if !wants_report {
        if is_sound {
            guest::contain(|| on_own_stack(|| session.write_names()));
        }
        storage.finish();
        return None;
    }
    let keep = |names: Names| {
        if is_sound {
            let _ = session.ledger.book.lock().writer.names(&names);
        }
        storage.finish();
        storage.path().map(Path::to_owned)
    };
    let plugs = guest::contain(culeak_record::plug_closed_streams);
    let report = || Some(culeak_report::at_exit(storage.contents.snapshot().ok()?, settings, keep));
    let outcome =
        unchecked_by_valgrind(|| signals::without_write_signals(|| guest::contain(|| on_large_stack(report))));
    drop(plugs);
    if let Some(Some(outcome)) = outcome {
        output::write_to_stderr(outcome.stderr.as_bytes());
        return outcome.exit_code;
    }
    storage.finish();
    let cause =
        if Thread::is_interrupted() { stop::INTERRUPTED } else { "for lack of memory, or by a fault of the library's" };
    match storage.path() {
        Some(path) => {
            output::complain(format_args!("no report could be made here ({cause}); run: culeak report {path:?}"))
        }
        None => output::complain(format_args!("no report could be made ({cause}), so nothing was checked")),
    }
    status_if_unchecked(settings, state)
}

/// Returns whether the ledger is fit for use: no work on it was interrupted or given up.
fn close_record(session: &Session, state: State) -> bool {
    let is_interrupted = Thread::is_interrupted();
    // The destructors' frees went unseen, and must not be taken for leaks.
    if is_interrupted && Thread::current().is_some_and(|thread| thread.has_missed_a_call.get()) {
        stop::stop(stop::INTERRUPTED);
    }
    session.is_over.store(true, Relaxed);
    let is_sound = !is_interrupted && !stop::has_stopped();
    if is_sound {
        guest::contain(|| {
            on_own_stack(|| {
                session.ledger.catch_up()?;
                session.sample_host(clock::seconds());
                session.ledger.pointers.write()?;
                session.write_notes(&CodeMap::current())
            })
        });
    }
    session.ledger.header.finish(state, clock::seconds());
    is_sound
}

fn status_if_unchecked(settings: &Settings, state: State) -> Option<c_int> {
    settings.status_for(Rule::IncompleteRecord).filter(|_| state == State::Exited(0))
}
