//! What the Python package calls. These functions are private to it, and no part of `include/culeak.h`.

pub mod watcher;

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::io;

use culeak_record::secrets::{self, Syntax};
use culeak_record::{Amount, Holder, Language, SiteId};
use culeak_report::Made;

use crate::guest::{contain, keep_errno};
use crate::ledger::Ledger;
use crate::recorder::InHook;

/// A [`table`] of what the program has made since the mark, and could still free.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_kept(mark: u64) -> *mut u64 {
    to_libc_heap(&ask(|ledger| ledger.resources.kept_since(mark).map(table)))
}

/// A [`table`] of the memory whose holders are to be sought now.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_begin_search(only_grown: bool) -> *mut u64 {
    to_libc_heap(&ask(|ledger| ledger.holders.begin_search(only_grown).map(table)))
}

/// `count` and `bytes` are what the site had when the search began.
///
/// # Safety
/// `json` is a C string.
#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn culeak_py_set_holder(site: u32, count: u64, bytes: u64, json: *const c_char) {
    // SAFETY: the caller's promise.
    let json = unsafe { CStr::from_ptr(json) };
    ask(|ledger| ledger.holders.set(SiteId(site), Amount { count, bytes }, parse_holder(json)));
}

/// As JSON, each new site of blocks with the lines on its stack. The caller frees it.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_new_stacks() -> *mut c_char {
    let json = ask(|ledger| Ok(CString::new(ledger.book.lock().new_block_stacks().to_string()).ok()));
    // SAFETY: the text ends with a NUL. The copy is on libc's heap and not ours, so the caller can free it.
    keep_errno(|| unsafe { libc::strdup(json.as_deref().unwrap_or(c"[]").as_ptr()) })
}

/// # Safety
/// `key` and `value` are C strings.
#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn culeak_py_label(site: u32, key: *const c_char, value: *const c_char) {
    // SAFETY: the caller's promise.
    let [key, value] = unsafe { [CStr::from_ptr(key), CStr::from_ptr(value)] };
    ask(|ledger| {
        let key = key.to_string_lossy();
        let value = secrets::mask_label(&key, &value.to_string_lossy());
        ledger.book.lock().label(SiteId(site), &key, &value)
    });
}

/// The words that a report has for a holder. The caller frees them.
///
/// # Safety
/// `json` is a C string.
#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn culeak_py_describe_holder(json: *const c_char) -> *mut c_char {
    // SAFETY: the caller's promise.
    let json = unsafe { CStr::from_ptr(json) };
    text_for_python(|| secrets::mask_holder(parse_holder(json)).to_string())
}

/// One line of a Python file, as a report would quote it. `text` is the file from its start. The caller frees the line.
///
/// # Safety
/// `file` and `text` are C strings.
#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn culeak_py_quote_line(file: *const c_char, text: *const c_char, line: u32) -> *mut c_char {
    // SAFETY: the caller's promise.
    let [file, text] = unsafe { [CStr::from_ptr(file), CStr::from_ptr(text)] };
    text_for_python(|| {
        let Some(syntax) = Syntax::of(&file.to_string_lossy(), Language::Python) else { return String::new() };
        secrets::mask_lines(&text.to_string_lossy(), syntax, &BTreeSet::from([line])).into_values().collect()
    })
}

/// Null if there was no memory for it.
fn text_for_python(make: impl FnOnce() -> String) -> *mut c_char {
    let copy = || {
        let text = CString::new(make().replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the text ends with a NUL. The copy is on libc's heap and not ours, so the caller can free it.
        unsafe { libc::strdup(text.as_ptr()) }
    };
    keep_errno(|| contain(copy)).unwrap_or(std::ptr::null_mut())
}

/// One that cannot be read is unknown.
fn parse_holder(json: &CStr) -> Holder {
    serde_json::from_slice(json.to_bytes()).unwrap_or_default()
}

/// Takes no sample and starts no record, so that asking changes nothing.
fn ask<T: Default>(question: impl FnOnce(&Ledger) -> io::Result<T>) -> T {
    InHook::enter().and_then(|in_hook| in_hook.record_free(|recorder| question(recorder.ledger))).unwrap_or_default()
}

/// The number of rows, then their addresses in rising order, their sizes, their sites and their ages.
fn table(mut rows: Vec<Made>) -> Vec<u64> {
    rows.sort_unstable_by_key(|row| row.address);
    let columns: [fn(&Made) -> u64; 4] =
        [|row| row.address.unwrap_or(0), |row| row.bytes, |row| row.site.0.into(), |row| row.age.into()];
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
