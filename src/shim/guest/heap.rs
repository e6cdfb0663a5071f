//! A heap of our own. The program's `malloc` may be corrupt, interrupted by the signal handler that calls `exit`, or
//! built on CUDA.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::Mutex;

use dlmalloc::Dlmalloc;

use super::lock;

pub(super) static HEAP: Mutex<Dlmalloc> = Mutex::new(Dlmalloc::new());

struct Private;

#[global_allocator]
static PRIVATE: Private = Private;

// SAFETY: each method passes its caller's promises on to `Dlmalloc`, one thread at a time.
unsafe impl GlobalAlloc for Private {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { lock(&HEAP).malloc(layout.size(), layout.align()) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { lock(&HEAP).free(memory, layout.size(), layout.align()) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { lock(&HEAP).realloc(memory, layout.size(), layout.align(), bytes) }
    }
}
