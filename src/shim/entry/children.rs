//! Tells `culeak run` of which signal a child of this process died.
//!
//! A process that is killed cannot write why, and only its parent learns it. Without that, a crash and a worker's orderly
//! end by `SIGTERM` look the same. So in a run, the program's calls of the `wait` family are led through here. They may
//! come from a signal handler, so nothing here allocates or takes a lock.

use std::ffi::{c_int, c_long};
use std::mem::transmute_copy;
use std::os::linux::net::SocketAddrExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use culeak_record::RUN_VARIABLE;
use culeak_record::roll::{self, Death};
use libc::{id_t, idtype_t, pid_t, rusage, siginfo_t};

use crate::guest;
use crate::loader::modules::Modules;
use crate::loader::redirect;
use crate::session::Startup;

#[linkme::distributed_slice(crate::loader::IMPORTS)]
static REDIRECTED: &[&str] = &["wait", "waitpid", "wait3", "wait4", "waitid"];

/// A run that is stopped takes no datagrams, and must not stop the program.
const LONGEST_WAIT: libc::timeval = libc::timeval { tv_sec: 0, tv_usec: 200_000 };

static REAL_WAIT4: AtomicUsize = AtomicUsize::new(0);
static REAL_WAITID: AtomicUsize = AtomicUsize::new(0);
/// The address of each run's socket, as the kernel takes it.
static RUNS: OnceLock<Vec<Vec<u8>>> = OnceLock::new();

pub fn watch(modules: &Modules) {
    let Some((_, names)) = Startup::get().variables.iter().find(|(name, _)| name == RUN_VARIABLE) else { return };
    let Some(libc) = modules.definer("waitid") else { return };
    let (Some(real_wait4), Some(real_waitid)) = (libc.address_of("wait4"), libc.address_of("waitid")) else { return };
    REAL_WAIT4.store(real_wait4, Relaxed);
    REAL_WAITID.store(real_waitid, Relaxed);
    RUNS.get_or_init(|| names.to_string_lossy().split_terminator('/').filter_map(address_of).collect());
    let ours = [wait as *const (), waitpid as _, wait3 as _, wait4 as _, waitid as _];
    for (name, target) in REDIRECTED.iter().zip(ours) {
        // A function of the program's own may have one of these names, and other arguments.
        if modules.definer(name).is_some_and(|definer| definer.serial == libc.serial) {
            redirect::in_initial_modules(modules, name, target as usize);
        }
    }
}

fn address_of(run: &str) -> Option<Vec<u8>> {
    let family = (libc::AF_UNIX as libc::sa_family_t).to_ne_bytes();
    Some([&family[..], &[0], roll::address(run).ok()?.as_abstract_name()?].concat())
}

// A thread can be cancelled while it waits, and is then unwound through these.

extern "C-unwind" fn wait(status: *mut c_int) -> pid_t {
    wait4(-1, status, 0, std::ptr::null_mut())
}

extern "C-unwind" fn waitpid(pid: pid_t, status: *mut c_int, options: c_int) -> pid_t {
    wait4(pid, status, options, std::ptr::null_mut())
}

extern "C-unwind" fn wait3(status: *mut c_int, options: c_int, usage: *mut rusage) -> pid_t {
    wait4(-1, status, options, usage)
}

extern "C-unwind" fn wait4(pid: pid_t, status: *mut c_int, options: c_int, usage: *mut rusage) -> pid_t {
    let mut own_status = 0;
    let status = if status.is_null() { &raw mut own_status } else { status };
    // SAFETY: the address is that of `wait4`, stored before any call could come here.
    let real: extern "C-unwind" fn(pid_t, *mut c_int, c_int, *mut rusage) -> pid_t =
        unsafe { transmute_copy(&REAL_WAIT4.load(Relaxed)) };
    let child = real(pid, status, options, usage);
    if child > 0 {
        // SAFETY: the kernel has just written it.
        let status = unsafe { status.read_unaligned() };
        if libc::WIFSIGNALED(status) {
            tell(Death { pid: child as u32, signal: libc::WTERMSIG(status) });
        }
    }
    child
}

extern "C-unwind" fn waitid(kind: idtype_t, id: id_t, details: *mut siginfo_t, options: c_int) -> c_int {
    // SAFETY: the address is that of `waitid`, stored before any call could come here.
    let real: extern "C-unwind" fn(idtype_t, id_t, *mut siginfo_t, c_int) -> c_int =
        unsafe { transmute_copy(&REAL_WAITID.load(Relaxed)) };
    let result = real(kind, id, details, options);
    if result != 0 || details.is_null() {
        return result;
    }
    // SAFETY: the kernel has just written these three fields.
    let (code, pid, signal) = unsafe { ((*details).si_code, (*details).si_pid(), (*details).si_status()) };
    if pid > 0 && matches!(code, libc::CLD_KILLED | libc::CLD_DUMPED) {
        tell(Death { pid: pid as u32, signal });
    }
    result
}

/// Unlike libc's functions, the system calls cannot cancel the thread, which would lose the child's status.
#[cold]
fn tell(death: Death) {
    let datagram = death.to_datagram();
    // SAFETY: each pointer is to a live value of the length that follows it, and the descriptor is ours alone.
    guest::keep_errno(|| unsafe {
        let socket = libc::socket(libc::AF_UNIX, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0);
        if socket < 0 {
            return;
        }
        let (limit, size) = (std::ptr::from_ref(&LONGEST_WAIT).cast(), size_of_val(&LONGEST_WAIT) as u32);
        libc::setsockopt(socket, libc::SOL_SOCKET, libc::SO_SNDTIMEO, limit, size);
        let (socket, flags) = (c_long::from(socket), c_long::from(libc::MSG_NOSIGNAL));
        for run in RUNS.get().into_iter().flatten() {
            libc::syscall(libc::SYS_sendto, socket, datagram.as_ptr(), datagram.len(), flags, run.as_ptr(), run.len());
        }
        libc::syscall(libc::SYS_close, socket);
    });
}
