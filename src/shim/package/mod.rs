//! What the Python package calls. These functions are private to it, and no part of `include/culeak.h`.

pub mod watcher;

use std::ffi::{CStr, c_char, c_int};
use std::io;

use culeak_record::{Amount, SiteId};
use culeak_report::Made;

use crate::guest::keep_errno;
use crate::ledger::Ledger;
use crate::recorder::Visit;

pub const CUPY: &str = "cupy";

/// An address of 0 is a request that failed.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_cupy_made(device: c_int, bytes: u64, address: u64) {
    let device = device.try_into().ok();
    Visit::begin().filter(|_| bytes != 0).and_then(|visit| {
        visit.record(|recorder| match address {
            0 => recorder.block_failed(CUPY, device, bytes, None),
            _ => recorder.block_made(CUPY, device, address, bytes),
        })
    });
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_cupy_freed(address: u64) {
    Visit::begin().and_then(|visit| visit.record_free(|recorder| recorder.block_freed(address)));
}

/// A [`table`] of what the program has made since the mark, and could still free.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_kept(mark: u64) -> *mut u64 {
    to_libc_heap(&ask(|ledger| ledger.kept_since(mark).map(table)))
}

/// A [`table`] of the memory whose holders are to be sought now.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_begin_search(only_grown: bool) -> *mut u64 {
    to_libc_heap(&ask(|ledger| ledger.begin_search(only_grown).map(table)))
}

/// `count` and `bytes` are what the site had when the search began.
///
/// # Safety
/// `path` is a C string.
#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn culeak_py_set_holder(site: u32, count: u64, bytes: u64, path: *const c_char) {
    // SAFETY: the caller's promise.
    let path = unsafe { CStr::from_ptr(path) };
    ask(|ledger| ledger.set_holder(SiteId(site), Amount { count, bytes }, &path.to_string_lossy()));
}

/// Takes no sample and starts no record, so that asking changes nothing.
fn ask<T: Default>(question: impl FnOnce(&Ledger) -> io::Result<T>) -> T {
    Visit::begin().and_then(|visit| visit.record_free(|recorder| question(recorder.ledger))).unwrap_or_default()
}

/// The number of rows, then their addresses in rising order, their sizes and their sites.
fn table(mut rows: Vec<Made>) -> Vec<u64> {
    rows.sort_unstable_by_key(|row| row.address);
    let columns: [fn(&Made) -> u64; 3] = [|row| row.address.unwrap_or(0), |row| row.bytes, |row| row.site.0.into()];
    let cells = columns.into_iter().flat_map(|column| rows.iter().map(column));
    [rows.len() as u64].into_iter().chain(cells).collect()
}

/// The caller frees it. With no answer, the table has no rows.
fn to_libc_heap(table: &[u64]) -> *mut u64 {
    let words = if table.is_empty() { &[0] } else { table };
    // SAFETY: the copy has room for all the words. It is on libc's heap and not ours, so the caller can free it.
    keep_errno(|| unsafe {
        let copy = libc::malloc(size_of_val(words)).cast::<u64>();
        if !copy.is_null() {
            copy.copy_from_nonoverlapping(words.as_ptr(), words.len());
        }
        copy
    })
}
