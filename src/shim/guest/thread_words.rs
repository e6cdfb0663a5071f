//! The few words that each thread has of ours in its own storage.
//!
//! In a shared library, Rust's `thread_local!` calls the loader at each use. A preloaded library's variables lie at a fixed
//! distance from the thread pointer, but stable Rust cannot be told so. These are declared in assembly, and found by one addition.

use std::arch::{asm, global_asm};
use std::cell::Cell;
use std::ffi::c_int;

/// All are zero in a new thread.
#[repr(C)]
pub struct ThreadWords {
    /// The recorder's state for this thread.
    pub state: Cell<*const ()>,
    /// The stack pointer to which the innermost contained work is abandoned.
    pub(super) way_out: Cell<usize>,
    /// Where libc keeps this thread's `errno`, once it has been asked.
    pub(super) errno: Cell<*mut c_int>,
    /// How many [`super::fork::HeldOff`]s there are.
    pub(super) fork_depth: Cell<u32>,
}

global_asm!(
    ".pushsection .tbss.culeak_thread_words, \"awT\", %nobits",
    ".balign 8",
    ".globl culeak_thread_words",
    ".hidden culeak_thread_words",
    ".type culeak_thread_words, %tls_object",
    "culeak_thread_words: .zero {bytes}",
    ".popsection",
    bytes = const size_of::<ThreadWords>(),
);

/// The reference cannot leave its thread, since the words are not `Sync`.
#[inline(always)]
pub fn thread_words() -> &'static ThreadWords {
    let distance: usize;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it only reads a word that the loader has filled in.
    unsafe {
        asm!("mov {}, [rip + culeak_thread_words@gottpoff]", out(reg) distance, options(nostack, nomem, pure, preserves_flags))
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: it only reads a word that the loader has filled in.
    unsafe {
        asm!(
            "adrp {0}, :gottprel:culeak_thread_words", "ldr {0}, [{0}, :gottprel_lo12:culeak_thread_words]",
            out(reg) distance, options(nostack, nomem, pure, preserves_flags),
        )
    };
    // SAFETY: that is where this thread's copy is for as long as the thread runs, and zeros are a valid value.
    unsafe { &*(thread_pointer().wrapping_add(distance) as *const ThreadWords) }
}

/// Aligned, never null, and the same in a forked child as in the thread that forked.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let pointer;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the ABI keeps the thread pointer in the first word that it points to.
    unsafe {
        asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly, pure, preserves_flags))
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: it only copies a register.
    unsafe {
        asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nostack, nomem, pure, preserves_flags))
    };
    pointer
}
