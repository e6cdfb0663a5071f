//! The error log: a ring with an entry for each call that failed, which also goes to the callbacks and to `CUDA_LOG_FILE`.

use std::collections::VecDeque;
use std::ffi::c_char;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::api::{Error, Out, Text, api, append_to_file, require};
use crate::config::config;
use crate::state::state;

const MOST_ENTRIES: usize = 100;

type Callback = extern "C" fn(usize, u32, *const c_char, usize);

/// The number of the next entry.
static POSITION: AtomicU32 = AtomicU32::new(0);

pub struct Log {
    entries: VecDeque<String>,
    callbacks: Vec<Option<(Callback, usize)>>,
}

impl Log {
    pub const fn new() -> Self {
        Self { entries: VecDeque::new(), callbacks: Vec::new() }
    }

    fn dump(&self, position: Option<&mut u32>) -> String {
        let end = POSITION.load(Relaxed);
        let wanted = (end - position.map_or(0, |position| std::mem::replace(position, end))) as usize;
        let notice = "Log buffer has rolled over since the previous dump. The oldest messages will be missing\n";
        let entries = self.entries.iter().skip(self.entries.len().saturating_sub(wanted)).map(String::as_str);
        (wanted > self.entries.len()).then_some(notice).into_iter().chain(entries).collect()
    }
}

#[cold]
pub fn add(function: &str, error: Error) {
    let message = format!("Returning {} from {function}\0", error as u32);
    // SAFETY: the call has no precondition.
    let thread = unsafe { libc::pthread_self() };
    let entry = format!("[12:00:00.000][{thread}][CUDA][E] {}\n", message.trim_end_matches('\0'));
    config().error_log.iter().for_each(|path| append_to_file(path, &entry));
    let callbacks = {
        let log = &mut state().log;
        if log.entries.len() == MOST_ENTRIES {
            log.entries.pop_front();
        }
        log.entries.push_back(entry);
        POSITION.fetch_add(1, Relaxed);
        log.callbacks.clone()
    };
    for (callback, data) in callbacks.into_iter().flatten() {
        callback(data, 0, message.as_ptr().cast(), message.len() - 1);
    }
}

api! {
    fn cuLogsRegisterCallback @ 12090 (callback: Option<Callback>, data: usize, handle: Out<usize>) {
        let callbacks = &mut state().log.callbacks;
        callbacks.push(Some((callback.ok_or(Error::InvalidValue)?, data)));
        handle.set_if_wanted(callbacks.len());
        Ok(())
    }

    fn cuLogsUnregisterCallback @ 12090 (handle: usize) {
        require(state().log.callbacks.get_mut(handle.wrapping_sub(1)).and_then(Option::take).is_some())
    }

    fn cuLogsCurrent @ 12090 (position: Out<u32>) {
        position.set(POSITION.load(Relaxed))
    }

    fn cuLogsDumpToMemory @ 12090 (position: Option<&mut u32>, buffer: *mut u8, bytes: Option<&mut usize>) {
        let (text, bytes) = (state().log.dump(position) + "\0", bytes.ok_or(Error::InvalidValue)?);
        require(!buffer.is_null() && text.len() <= *bytes)?;
        // SAFETY: the caller's buffer has room for that many bytes.
        unsafe { buffer.copy_from(text.as_ptr(), text.len()) };
        *bytes = text.len() - 1;
        Ok(())
    }

    fn cuLogsDumpToFile @ 12090 (position: Option<&mut u32>, path: Text) {
        require(std::fs::write(path.get()?, state().log.dump(position)).is_ok())
    }
}
