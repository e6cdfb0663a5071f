//! The driver's error log, in which the program is to see [none of our questions](crate::measure::log).

use std::ffi::{OsString, c_char};
use std::os::unix::ffi::OsStringExt;

use super::calls::SUCCESS;
use crate::guest::readable::Window;
use crate::guest::{contain, keep_errno, signals};
use crate::intercept::{Any, Call, Ptr, Status, hook, hooks};
use crate::loader::modules;
use crate::measure::Driver;
use crate::measure::log::{self, Dump};
use crate::recorder::Thread;

const INVALID_VALUE: Status = 1;
/// As the driver has them.
const ROLLED_OVER: &[u8] = b"Log buffer has rolled over since the previous dump. The oldest messages will be missing\n";
const TOO_SMALL: &[u8] =
    b"The provided buffer is not large enough to hold all messages. Some messages will be missing\n";

hooks! {
    fn cuLogsRegisterCallback(callback: usize, data: Any, handle: Any) -> Status = |call| register(call, callback, data, handle);
    fn cuLogsDumpToMemory(position: Ptr<u32>, buffer: Ptr<c_char>, bytes: Ptr<usize>, flags: u32) -> Status = |call| {
        let is_valid = flags == 0 && buffer.address() != 0 && bytes.get().is_some();
        answer(call, is_valid, position, |dump| to_memory(dump, buffer, bytes))
    };
    fn cuLogsDumpToFile(position: Ptr<u32>, path: Ptr<c_char>, flags: u32) -> Status = |call|
        answer(call, flags == 0, position, |dump| to_file(dump, path));
}

// The driver calls back on the thread whose call failed, before that returns.
hook!(private entry(data: Any, level: Any, text: Any, bytes: Any) -> (), call, {
    if !Thread::known().is_some_and(Thread::is_at_our_work) {
        (call.forward)()
    }
});

fn register(call: Call<Status>, callback: usize, data: Any, handle: Any) -> Status {
    if callback == 0 {
        return (call.forward)();
    }
    type Register = unsafe extern "C-unwind" fn(usize, Any, Any) -> Status;
    // SAFETY: `real` is a `cuLogsRegisterCallback`, and the wrapper has the callback's signature.
    unsafe { std::mem::transmute::<usize, Register>(call.real)(entry::HOOK.wrap(callback), data, handle) }
}

/// A call that is not valid is left to the driver to refuse.
fn answer(call: Call<Status>, is_valid: bool, position: Ptr<u32>, write: impl FnOnce(&Dump) -> Option<()>) -> Status {
    let from_copy = || {
        let dump = log::dump(&Driver::find(&modules::current()), position.get().unwrap_or(0))?;
        if write(&dump).is_none() {
            return Some(INVALID_VALUE);
        }
        position.replace(|_| dump.position);
        Some(SUCCESS)
    };
    let status = if is_valid { keep_errno(|| contain(from_copy)).flatten() } else { None };
    status.unwrap_or_else(call.forward)
}

fn text_of(notice: &[u8], entries: &[Vec<u8>]) -> Vec<u8> {
    [notice, &entries.concat()].concat()
}

fn whole_text(dump: &Dump) -> Vec<u8> {
    text_of(if dump.has_lost_entries { ROLLED_OVER } else { b"" }, &dump.entries)
}

/// Where not all fit, the oldest are left out.
fn to_memory(dump: &Dump, buffer: Ptr<c_char>, bytes: Ptr<usize>) -> Option<()> {
    let room = bytes.get()?;
    let shortened = (1..dump.entries.len()).map(|left_out| text_of(TOO_SMALL, &dump.entries[left_out..]));
    let text = std::iter::once(whole_text(dump)).chain(shortened).find(|text| text.is_empty() || text.len() < room);
    bytes.replace(|_| text.as_ref().map_or(0, Vec::len));
    let mut text = text?;
    if !text.is_empty() {
        text.push(0);
        // SAFETY: the program gave this buffer to be written, and the text with its NUL is within the size that it gave.
        unsafe { std::ptr::copy_nonoverlapping(text.as_ptr(), buffer.address() as *mut u8, text.len()) };
    }
    Some(())
}

fn to_file(dump: &Dump, path: Ptr<c_char>) -> Option<()> {
    let path = OsString::from_vec(Window::default().text(path.address(), libc::PATH_MAX as usize)?);
    signals::without_write_signals(|| std::fs::write(path, whole_text(dump))).ok()
}
