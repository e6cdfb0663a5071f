//! What it takes to live in another program's process without being noticed.

pub mod clock;
mod flag;
pub mod fork;
pub mod heap;
mod lock;
pub mod output;
mod own_stack;
mod ranges;
pub mod readable;
pub mod sanitizers;
pub mod signals;
pub mod stop;
mod table;
mod thread_words;

pub use flag::Flag;
pub use lock::{Guard, Lock, ProcessLock};
pub use own_stack::{on_large_stack, on_own_stack, stack_bytes_at};
pub use stop::contain;
pub(crate) use table::linked_table;
pub use thread_words::{thread_pointer, thread_words};

#[inline]
pub fn keep_errno<T>(work: impl FnOnce() -> T) -> T {
    let known = &thread_words().errno;
    // SAFETY: libc gives each thread an `errno` that lasts as long as the thread.
    unsafe {
        if known.get().is_null() {
            known.set(libc::__errno_location());
        }
        let (errno, before) = (known.get(), *known.get());
        let result = work();
        *errno = before;
        result
    }
}

/// Built on the heap, since the caller's stack may be small.
pub fn boxed_array<T: Default, const N: usize>() -> Box<[T; N]> {
    let items: Box<[T]> = (0..N).map(|_| T::default()).collect();
    items.try_into().unwrap_or_else(|_| unreachable!())
}

pub fn page_bytes() -> usize {
    // SAFETY: the call has no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Asks for a value to be brought into the cache, without waiting for it.
#[inline]
pub fn prefetch<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>() as usize;
    // The count is known when compiling, so there is no loop to mispredict.
    let last = size_of::<T>().saturating_sub(align_of::<T>());
    for line in (0..=last.div_ceil(64)).map(|line| start + (64 * line).min(last)) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch changes nothing and never faults.
        unsafe {
            std::arch::asm!("prefetcht1 [{}]", in(reg) line, options(nostack, nomem, preserves_flags))
        };
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch changes nothing and never faults.
        unsafe {
            std::arch::asm!("prfm pldl2keep, [{}]", in(reg) line, options(nostack, nomem, preserves_flags))
        };
    }
}

/// An odd multiplier that carries each bit of a number into all those above it.
pub const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// One step of a quick hash, for the tables on the hook path.
#[inline]
pub fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ value) * 0xa076_1d64_78bd_642f;
    (product as u64) ^ (product >> 64) as u64
}
