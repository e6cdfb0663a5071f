//! The `dlsym` and `dlclose` that come after ours.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{elf, listing};
use crate::guest::keep_errno;

pub static DLSYM: Next = Next::new("dlsym");
pub static DLCLOSE: Next = Next::new("dlclose");

pub struct Next {
    name: &'static str,
    address: AtomicUsize,
}

impl Next {
    const fn new(name: &'static str) -> Self {
        Self { name, address: AtomicUsize::new(0) }
    }

    /// Works before our constructor, from a `malloc` or a sanitizer that is setting itself up, and in a forked child.
    pub fn address(&self) -> Option<usize> {
        if self.address.load(Relaxed) == 0 {
            let name = self.name.as_bytes();
            // SAFETY: the search ends at libc at the latest, and all up to there came with the program.
            let modules = unsafe { listing::unlocked() };
            let mut behind = modules.skip_while(|listed| !listed.contains(Self::address as *const () as usize)).skip(1);
            let found = keep_errno(|| behind.find_map(|listed| listed.tables()?.lookup(name, elf::gnu_hash(name))))?;
            self.address.store(found.address, Relaxed);
        }
        Some(self.address.load(Relaxed))
    }
}

/// The real `dlsym`, with this library as its caller.
///
/// # Safety
/// The handle must be one that `dlsym` accepts.
#[inline(never)]
pub unsafe fn dlsym(handle: *mut c_void, name: &CStr) -> Option<usize> {
    // SAFETY: the address is that of a function exported as `dlsym`, and the caller vouches for the handle.
    let found = unsafe {
        let real: unsafe extern "C" fn(*mut c_void, *const c_char) -> usize = std::mem::transmute(DLSYM.address()?);
        real(handle, name.as_ptr())
    };
    Some(found).filter(|&address| address != 0)
}

/// What the global scope holds after us. A failure leaves its message for `dlerror`.
pub fn next_global(name: &str) -> Option<usize> {
    // SAFETY: `RTLD_NEXT` is always a valid handle.
    unsafe { dlsym(libc::RTLD_NEXT, &CString::new(name).ok()?) }
}

pub fn clear_dlerror() {
    // SAFETY: the call has no precondition.
    unsafe { libc::dlerror() };
}

/// # Safety
/// As for `dlclose`.
pub unsafe fn dlclose(handle: *mut c_void) -> c_int {
    // SAFETY: the address is that of a function exported as `dlclose`, and the caller vouches for the handle.
    DLCLOSE.address().map_or(-1, |address| unsafe {
        std::mem::transmute::<usize, unsafe extern "C-unwind" fn(*mut c_void) -> c_int>(address)(handle)
    })
}
