//! Notes which blocks and mappings are NVIDIA's. Only its libraries' own imports are rewritten, and only if a scan is wanted.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use culeak_report::recording;

use crate::guest::{ProcessLock, contain, keep_errno, page_bytes};
use crate::loader::{IMPORTS, Modules, redirect};

#[linkme::distributed_slice(IMPORTS)]
static NAMES: &[&str] = &["malloc", "calloc", "realloc", "posix_memalign", "free", "mmap", "mmap64", "munmap"];

/// Their sizes, by address.
static BLOCKS: ProcessLock<BTreeMap<usize, usize>> = ProcessLock::new(BTreeMap::new());
static MAPPINGS: ProcessLock<BTreeMap<usize, usize>> = ProcessLock::new(BTreeMap::new());
static IS_WATCHED: AtomicBool = AtomicBool::new(false);

/// For the module whose constructors are about to run. The scan knows only glibc's heap, so any other is left alone.
pub fn watch_heap_of(modules: &Modules, address: usize, is_wanted: impl FnOnce() -> bool) {
    let Some(module) =
        modules.at(address).filter(|module| recording::is_nvidias(&String::from_utf8_lossy(module.title())))
    else {
        return;
    };
    let has_glibcs = modules.definer("malloc").is_some_and(|definer| definer.title().starts_with(b"libc.so"));
    let has_interpreter = ["Py_GetVersion", "jl_filename"].iter().any(|name| modules.definer(name).is_some());
    if has_glibcs && !has_interpreter && is_wanted() {
        let of_heap = [malloc as *const (), calloc as _, realloc as _, posix_memalign as _, free as _];
        let ours = of_heap.into_iter().chain([mmap as *const (), mmap as _, munmap as _]);
        NAMES.iter().zip(ours).for_each(|(name, function)| redirect::in_module(module, name, function as usize));
        IS_WATCHED.fetch_or(module.is_driver(), Relaxed);
    }
}

pub fn is_known() -> bool {
    IS_WATCHED.load(Relaxed)
}

pub fn each_block(mut visit: impl FnMut(Range<usize>)) {
    for table in [&BLOCKS, &MAPPINGS] {
        table.lock().iter().for_each(|(&start, &bytes)| visit(start..start + bytes));
    }
}

fn remember(block: *mut c_void, bytes: usize) -> *mut c_void {
    if !block.is_null() {
        keep_errno(|| contain(|| BLOCKS.lock().insert(block as usize, bytes)));
    }
    block
}

/// Before the real call, after which another thread may be given the block.
fn forget(block: *mut c_void) -> Option<usize> {
    keep_errno(|| contain(|| BLOCKS.lock().remove(&(block as usize))))?
}

unsafe extern "C" fn malloc(bytes: usize) -> *mut c_void {
    // SAFETY: the caller's own call.
    remember(unsafe { libc::malloc(bytes) }, bytes)
}

unsafe extern "C" fn calloc(count: usize, each: usize) -> *mut c_void {
    // SAFETY: the caller's own call.
    remember(unsafe { libc::calloc(count, each) }, count.saturating_mul(each))
}

unsafe extern "C" fn realloc(block: *mut c_void, bytes: usize) -> *mut c_void {
    let earlier = forget(block);
    // SAFETY: the caller's own call.
    let moved = remember(unsafe { libc::realloc(block, bytes) }, bytes);
    earlier.filter(|_| moved.is_null() && bytes != 0).map(|bytes| remember(block, bytes));
    moved
}

unsafe extern "C" fn posix_memalign(block: *mut *mut c_void, alignment: usize, bytes: usize) -> c_int {
    // SAFETY: the caller's own call, which on success has written the block's address.
    unsafe {
        let status = libc::posix_memalign(block, alignment, bytes);
        if status == 0 {
            remember(*block, bytes);
        }
        status
    }
}

unsafe extern "C" fn free(block: *mut c_void) {
    forget(block);
    // SAFETY: the caller's own call.
    unsafe { libc::free(block) }
}

unsafe extern "C" fn mmap(
    at: *mut c_void,
    bytes: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: i64,
) -> *mut c_void {
    // SAFETY: the caller's own call.
    let start = unsafe { libc::mmap(at, bytes, access, flags, file, offset) };
    if start != libc::MAP_FAILED {
        forget_pages(start as usize, bytes);
        keep_errno(|| contain(|| MAPPINGS.lock().insert(start as usize, bytes)));
    }
    start
}

unsafe extern "C" fn munmap(start: *mut c_void, bytes: usize) -> c_int {
    forget_pages(start as usize, bytes);
    // SAFETY: the caller's own call.
    unsafe { libc::munmap(start, bytes) }
}

/// They may be a part of one mapping, or span several.
fn forget_pages(start: usize, bytes: usize) {
    let end = start.saturating_add(bytes.checked_next_multiple_of(page_bytes()).unwrap_or(bytes));
    let cut = || {
        let mut mappings = MAPPINGS.lock();
        while let Some((&old_start, &old_bytes)) = mappings.range(..end).next_back()
            && old_start + old_bytes > start
        {
            mappings.remove(&old_start);
            if old_start < start {
                mappings.insert(old_start, start - old_start);
            }
            if old_start + old_bytes > end {
                mappings.insert(end, old_start + old_bytes - end);
            }
        }
    };
    keep_errno(|| contain(cut));
}
