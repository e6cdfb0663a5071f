//! What happens when the library cannot go on: the recording stops, and the program carries on.
//!
//! All work of ours runs inside [`contain`]. A panic unwinds to there. But the commonest trouble cannot unwind: Rust's
//! allocator must either return memory or abort the process, and a panic itself needs memory. For that, and for a lock that
//! is stuck, the work is *abandoned*. `contain` notes its stack pointer, and [`give_up`] jumps back to it, as `longjmp`
//! would.
//!
//! ```text
//!  hook ─▶ contain ─▶ recorder ─▶ ledger ─▶ heap: no memory
//!            ▲                                │
//!            └────────── give_up ─────────────┘    the hook goes on, and from now on only forwards
//! ```
//!
//! No destructor runs on the way, so what the work had allocated stays allocated and its locks stay held. That is why it
//! ends the recording for good. Contained work therefore relies on no destructor for safety, and never has the program's
//! frames or libc's between itself and its `contain`.

use std::any::Any;
use std::arch::naked_asm;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{fork, thread_words};

pub const OUT_OF_MEMORY: &str = "the library could get no more memory";
pub const INTERRUPTED: &str = "a signal handler interrupted the library's own work";

static HAS_STOPPED: AtomicBool = AtomicBool::new(false);
static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// `listener` is told the reason, once. It may neither allocate nor take a lock.
pub fn on_stop(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

#[inline]
pub fn has_stopped() -> bool {
    HAS_STOPPED.load(Relaxed)
}

/// From now on, every hook only forwards.
#[cold]
pub fn stop(reason: &str) {
    if !HAS_STOPPED.swap(true, Relaxed)
        && let Some(listener) = LISTENER.get()
    {
        listener(reason);
    }
}

/// Stops the recording, and abandons the innermost contained work.
#[cold]
pub fn give_up(reason: &str) -> ! {
    stop(reason);
    abandon()
}

pub(super) fn abandon() -> ! {
    match thread_words().way_out.get() {
        0 => std::process::abort(),
        // SAFETY: `call_with_way_out` stored it, and has not returned. The frames since then are contained work.
        stack_pointer => unsafe { take_way_out(stack_pointer) },
    }
}

/// `None` if the work panicked or gave up, either of which has stopped the recording.
#[inline]
pub fn contain<F: FnOnce() -> T, T>(work: F) -> Option<T> {
    extern "C" fn run<F: FnOnce() -> T, T>(task: *mut ()) {
        // SAFETY: the pointer is to the task below, which nothing else touches until this returns.
        let (work, result) = unsafe { &mut *task.cast::<(Option<F>, Option<T>)>() };
        *result = work.take().and_then(catch_panic);
    }
    let (mut task, way_out) = ((Some(work), None), &thread_words().way_out);
    let (outer, fork_depth) = (way_out.get(), fork::depth());
    // SAFETY: `run` is given the task that it expects, and the cell outlives the call.
    let was_abandoned = unsafe { call_with_way_out((&raw mut task).cast(), run::<F, T>, way_out.as_ptr()) };
    way_out.set(outer);
    if was_abandoned {
        fork::return_to(fork_depth);
    }
    task.1
}

/// Enough for work that never gives up, since it neither allocates nor waits for a lock.
#[inline(always)]
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(stop_for_panic).ok()
}

#[cold]
fn stop_for_panic(panic: Box<dyn Any + Send>) {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    stop(message.unwrap_or("a panic"));
}

/// Saves the registers that calls preserve, stores the stack pointer in `way_out`, and calls `run(task)`. Returns whether
/// that ended in [`take_way_out`].
#[unsafe(naked)]
unsafe extern "C" fn call_with_way_out(task: *mut (), run: extern "C" fn(*mut ()), way_out: *mut usize) -> bool {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rbp, rbx, r12, r13, r14, r15",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "mov [rdx], rsp",
        "call rsi",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "xor eax, eax",
        "ret",
        ".cfi_endproc",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "hint #34",
        "stp x29, x30, [sp, #-160]!",
        ".cfi_def_cfa_offset 160",
        ".cfi_offset x29, -160",
        ".cfi_offset x30, -152",
        "stp x19, x20, [sp, #16]",
        "stp x21, x22, [sp, #32]",
        "stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]",
        "stp x27, x28, [sp, #80]",
        "stp d8, d9, [sp, #96]",
        "stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]",
        "stp d14, d15, [sp, #144]",
        "mov x29, sp",
        "str x29, [x2]",
        "blr x1",
        "ldp x29, x30, [sp], #160",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "mov w0, #0",
        "ret",
        ".cfi_endproc",
    );
}

#[unsafe(naked)]
unsafe extern "C" fn take_way_out(stack_pointer: usize) -> ! {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "mov rsp, rdi",
        ".irp register, rax, r15, r14, r13, r12, rbx, rbp",
        "pop \\register",
        ".endr",
        "mov eax, 1",
        "ret",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "hint #34",
        "mov sp, x0",
        "ldp x19, x20, [sp, #16]",
        "ldp x21, x22, [sp, #32]",
        "ldp x23, x24, [sp, #48]",
        "ldp x25, x26, [sp, #64]",
        "ldp x27, x28, [sp, #80]",
        "ldp d8, d9, [sp, #96]",
        "ldp d10, d11, [sp, #112]",
        "ldp d12, d13, [sp, #128]",
        "ldp d14, d15, [sp, #144]",
        "ldp x29, x30, [sp], #160",
        "mov w0, #1",
        "ret",
    );
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn abandoned_work_returns_to_the_innermost_contain_with_its_registers() {
        let (number, fraction) = (black_box(41_u64), black_box(0.5_f64));
        let outer = contain(|| {
            let inner: Option<()> = contain(|| {
                let _no_fork = fork::hold_off();
                abandon()
            });
            (inner, number + 1, fraction * 2.0, fork::depth())
        });
        assert_eq!((outer, thread_words().way_out.get()), (Some((None, 42, 1.0, 0)), 0));
    }
}
