//! The `dlsym` and `dlclose` that come after ours.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{elf, listing};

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

    /// Works before our constructor, and from inside a `malloc` that is setting itself up.
    pub fn address(&self) -> Option<usize> {
        if self.address.load(Relaxed) == 0 {
            let (name, mut is_behind_us) = (self.name.as_bytes(), false);
            listing::each(&mut |listed| {
                let found = is_behind_us.then(|| listed.tables()?.lookup(name, elf::gnu_hash(name))).flatten();
                is_behind_us |= listed.contains(Self::address as *const () as usize);
                found.map_or(ControlFlow::Continue(()), |symbol| {
                    self.address.store(symbol.address, Relaxed);
                    ControlFlow::Break(())
                })
            });
        }
        Some(self.address.load(Relaxed)).filter(|&address| address != 0)
    }
}

/// Before any fork, after which the loader's list may be locked for good.
pub fn find_all() {
    DLSYM.address();
    DLCLOSE.address();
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
