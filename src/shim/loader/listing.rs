//! The loader's own list of modules, and their memory.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::ControlFlow;

use libc::{Elf64_Ehdr, Elf64_Phdr, PF_R, PT_DYNAMIC, PT_LOAD, dl_phdr_info};

use super::elf::{Image, Tables};
use crate::guest::readable::Window;

/// A module that cannot be unloaded while this is borrowed.
pub struct Listed<'a> {
    pub name: &'a [u8],
    pub base: usize,
    pub headers: &'a [Elf64_Phdr],
    /// How many modules the process has loaded and unloaded so far.
    pub changes: (u64, u64),
    /// Its place in each thread's table of thread-local variables.
    pub thread_local_index: usize,
}

impl<'a> Listed<'a> {
    pub fn headers_of(&self, kind: u32) -> impl Iterator<Item = &'a Elf64_Phdr> + use<'a> {
        self.headers.iter().filter(move |header| header.p_type == kind)
    }

    pub fn range(&self, header: &Elf64_Phdr) -> std::ops::Range<usize> {
        let start = self.base.wrapping_add(header.p_vaddr as usize);
        start..start.wrapping_add(header.p_memsz as usize)
    }

    pub fn contains(&self, address: usize) -> bool {
        self.headers_of(PT_LOAD).any(|header| self.range(header).contains(&address))
    }

    pub fn image(&self) -> Image<'a> {
        let mut image = Image { base: self.base, ..Image::default() };
        let readable = self.headers_of(PT_LOAD).filter(|header| header.p_flags & PF_R != 0);
        for (segment, header) in image.segments.iter_mut().zip(readable) {
            let start = self.range(header).start;
            // SAFETY: the loader has mapped this segment readable, and keeps it so while it lists the module.
            *segment = (start, unsafe { std::slice::from_raw_parts(start as *const u8, header.p_filesz as usize) });
        }
        image
    }

    pub fn tables(&self) -> Option<Tables<'a>> {
        Tables::new(&self.image(), self.range(self.headers_of(PT_DYNAMIC).next()?).start)
    }
}

/// The public start of `struct link_map`.
#[repr(C)]
struct Link {
    base: usize,
    name: *const c_char,
    dynamic: usize,
    next: *const Link,
}

/// The start of `struct r_debug`, by which debuggers find the list.
#[repr(C)]
struct Rendezvous {
    version: c_int,
    first: *const Link,
}

unsafe extern "C" {
    static _r_debug: Rendezvous;
}

/// The modules whose ELF header is at their base, without their names. It takes no lock, and calls nothing that a
/// sanitizer needs `dlsym` to forward.
///
/// # Safety
/// The caller must stop before it comes to a module that another thread may load or unload.
pub unsafe fn unlocked() -> impl Iterator<Item = Listed<'static>> {
    // SAFETY: the loader made the list before any code ran. A mapped ELF header is followed by its program headers.
    unsafe {
        std::iter::successors(_r_debug.first.as_ref(), |link| link.next.as_ref()).filter_map(|link| {
            (Window::default().word(link.base)? as u32 == u32::from_le_bytes(*b"\x7fELF")).then_some(())?;
            let header = &*(link.base as *const Elf64_Ehdr);
            let first = (link.base + header.e_phoff as usize) as *const Elf64_Phdr;
            let headers = std::slice::from_raw_parts(first, header.e_phnum.into());
            Some(Listed { name: b"", base: link.base, headers, changes: (0, 0), thread_local_index: 0 })
        })
    }
}

type Visitor<'a> = &'a mut dyn FnMut(&Listed) -> ControlFlow<()>;

/// Visits the modules in the order in which they were loaded. It neither allocates nor touches `dlerror`.
///
/// Returns whether the visitor came to the end of them.
pub fn each(mut visitor: Visitor) -> bool {
    extern "C" fn visit(info: *mut dl_phdr_info, _: usize, visitor: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid entry, with a C string and an array of headers, and our own pointer back.
        let (listed, visitor) = unsafe {
            let info = &*info;
            let listed = Listed {
                name: CStr::from_ptr(info.dlpi_name).to_bytes(),
                base: info.dlpi_addr as usize,
                headers: std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                changes: (info.dlpi_adds, info.dlpi_subs),
                thread_local_index: info.dlpi_tls_modid,
            };
            (listed, &mut *visitor.cast::<Visitor>())
        };
        crate::guest::contain(|| visitor(&listed)).is_none_or(|flow| flow.is_break()).into()
    }
    let _no_fork = crate::guest::fork::hold_off();
    // SAFETY: `visit` matches the expected signature, and the visitor outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut visitor).cast()) == 0 }
}
