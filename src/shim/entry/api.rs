//! The functions of `include/culeak.h`, by which a program asks about itself.

use std::borrow::Cow;
use std::ffi::{CString, c_char};
use std::io;

use crate::guest::{keep_errno, on_large_stack, stop};
use crate::recorder::{InHook, Recorder};
use crate::session;

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_mark() -> u64 {
    InHook::enter()
        .and_then(|in_hook| in_hook.record_if_started(|recorder| Ok(recorder.ledger.resources.mark(recorder.now))))
        .unwrap_or(0)
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_live_since(mark: u64) -> *mut c_char {
    let json = if session::current().is_none() && !stop::has_stopped() {
        Some(Cow::Borrowed(c"[]"))
    } else {
        let describe = |recorder: &mut Recorder| on_large_stack(|| describe(recorder, mark));
        InHook::enter().and_then(|in_hook| in_hook.record_if_started(describe)).map(Cow::Owned)
    };
    // SAFETY: the text ends with a NUL. The copy is on libc's heap and not ours, so the program can free it.
    json.map_or(std::ptr::null_mut(), |json| keep_errno(|| unsafe { libc::strdup(json.as_ptr()) }))
}

fn describe(recorder: &mut Recorder, mark: u64) -> io::Result<CString> {
    let made = recorder.ledger.resources.live_since(mark)?;
    if made.is_empty() {
        return Ok(c"[]".into());
    }
    // Taken second, so that it has every site that `made` names.
    let snapshot = recorder.session.storage.contents.snapshot().map_err(io::Error::other)?;
    let _plugs = culeak_record::plug_closed_streams();
    Ok(CString::new(culeak_report::live_since(snapshot, &made, &recorder.session.settings)?)?)
}
