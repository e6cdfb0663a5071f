//! cuDNN's log callback and its algorithm searches.

use std::ffi::c_char;
use std::io;

use culeak_record::{Amount, Kind};

use super::calls::SUCCESS;
use crate::guest::readable::Window;
use crate::intercept::{Any, Call, Handle, Ptr, Status, hook, hooks};
use crate::recorder::{InHook, Placement, Recorder, Scope, Searches};

const OPERATION_GRAPH: u32 = 15;
const LONGEST_MESSAGE: usize = 1 << 20;

hooks! {
    fn cudnnSetCallback(mask: Any, user_data: Any, callback: usize) -> Status = |call|
        set_callback(call, mask, user_data, callback);
    fn cudnnGetCallback(mask: Any, user_data: Any, callback: Ptr<usize>) -> Status = |call| {
        let status = (call.forward)();
        if status == SUCCESS {
            callback.replace(|callback| message::HOOK.unwrap(callback).unwrap_or(callback));
        }
        status
    };

    fn cudnnFindConvolutionForwardAlgorithm | cudnnFindConvolutionBackwardDataAlgorithm
        | cudnnFindConvolutionBackwardFilterAlgorithm(
        handle: Handle, first: Any, second: Any, convolution: Any, third: Any, most: Any, found: Any, results: Any,
    ) -> Status = |call| search(call);
    fn cudnnFindConvolutionForwardAlgorithmEx | cudnnFindConvolutionBackwardDataAlgorithmEx
        | cudnnFindConvolutionBackwardFilterAlgorithmEx(
        handle: Handle, first: Any, first_data: Any, second: Any, second_data: Any, convolution: Any, third: Any,
        third_data: Any, most: Any, found: Any, results: Any, workspace: Any, workspace_bytes: Any,
    ) -> Status = |call| search(call);

    fn cudnnBackendCreateDescriptor(kind: u32, descriptor: Any) -> Status = |call| {
        if kind == OPERATION_GRAPH {
            follow(Searches::begin);
        }
        (call.forward)()
    };
    fn cudnnBackendExecute(handle: Handle, plan: Handle, operands: Any) -> Status = |call| {
        follow(|searches| searches.execute(plan));
        (call.forward)()
    };
    fn cuEventElapsedTime | cuEventElapsedTime_v2(milliseconds: Any, start: Handle, end: Handle) -> Status = |call| {
        follow(Searches::time);
        (call.forward)()
    };
}

// The program's callback gets a wrapper as any real function does, so its user data stays its own.
hook!(private message(severity: Any, user_data: Any, details: Any, text: Ptr<c_char>) -> (), call, {
    let Some(in_hook) = InHook::enter_unchecked() else { return (call.forward)() };
    in_hook.record_if_started(|recorder| {
        let Some(site) = *recorder.session.log_callback.lock() else { return Ok(()) };
        recorder.ledger.accounts.count(site, Amount::one(message_bytes(text.address())), recorder.now)
    });
    in_hook.thread.within(Scope::Program, call.forward)
});

fn follow(step: impl FnOnce(&mut Searches) -> bool) {
    let Some(in_hook) = InHook::enter_unchecked() else { return };
    in_hook.record_if_started(|recorder| {
        if step(&mut recorder.local.searches) { count_search(recorder, "cudnnBackendExecute") } else { Ok(()) }
    });
}

fn set_callback(call: Call<Status>, mask: Any, user_data: Any, callback: usize) -> Status {
    let Some(in_hook) = InHook::enter().filter(|_| callback != 0) else { return (call.forward)() };
    let wrapper = message::HOOK.wrap(callback);
    // Messages begin during the call, so the site has to be there first.
    let earlier = in_hook.record(|recorder| {
        let site = recorder.site(Kind::Logging, call.name, None)?;
        Ok(recorder.session.log_callback.lock().replace(site))
    });
    // SAFETY: `real` is a `cudnnSetCallback`, and the wrapper has the callback's signature.
    let forward = || unsafe {
        std::mem::transmute::<usize, unsafe extern "C-unwind" fn(Any, Any, usize) -> Status>(call.real)(
            mask, user_data, wrapper,
        )
    };
    let status = in_hook.thread.within(Scope::Driver, &forward);
    if let Some(earlier) = earlier.filter(|_| status != SUCCESS) {
        in_hook.record(|recorder| Ok(std::mem::replace(&mut *recorder.session.log_callback.lock(), earlier)));
    }
    status
}

fn search(call: Call<Status>) -> Status {
    let Some(in_hook) = InHook::enter().filter(|in_hook| in_hook.scope != Scope::Search) else {
        return (call.forward)();
    };
    in_hook.record(|recorder| count_search(recorder, call.name));
    in_hook.thread.within(Scope::Search, call.forward)
}

fn count_search(recorder: &mut Recorder, function: &'static str) -> io::Result<()> {
    // A `cudnnFind*` times plans of its own.
    if recorder.scope == Scope::Search {
        return Ok(());
    }
    let place = recorder.place(Placement::Context)?;
    place.mark_used();
    let site = recorder.site(Kind::Search, function, place.device)?;
    recorder.ledger.accounts.count(site, Amount::one(0), recorder.now)
}

/// A message is several lines, each ended by a NUL, and then an empty one.
fn message_bytes(text: usize) -> u64 {
    let (mut window, mut previous) = (Window::default(), 0);
    let bytes = (text..text.saturating_add(LONGEST_MESSAGE)).map_while(|address| window.byte(address));
    bytes.take_while(|&byte| std::mem::replace(&mut previous, byte) != 0 || byte != 0).count() as u64
}
