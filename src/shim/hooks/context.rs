//! Contexts. Only the first retain of a primary context makes it; the last release or a reset ends it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use culeak_record::Kind;

use super::calls::{OUT_OF_MEMORY, SUCCESS, watch};
use crate::guest::{keep_errno, signals};
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::ledger::{Context, Contexts, Ending, Key, Space};
use crate::measure::DEINITIALIZED;
use crate::recorder::{InHook, Place, Recorder, Scope, Thread};
use crate::session;

/// From when the driver has started until just before it shuts down.
static IS_DRIVER_UP: AtomicBool = AtomicBool::new(false);

hooks! {
    fn cuInit(flags: Any) -> Status = |call| {
        let status = (call.forward)();
        if status == SUCCESS {
            close_books_at_exit();
        }
        status
    };

    fn cuCtxGetCurrent(context: Any) -> Status, unless (IS_DRIVER_UP.load(Relaxed)) = |call| {
        let status = (call.forward)();
        if status == DEINITIALIZED {
            note_late_call();
        }
        status
    };

    fn cuDevicePrimaryCtxRetain(context: Ptr<Handle>, device: u32) -> Status = |call| create(call, context, device, true);
    fn cuCtxCreate | cuCtxCreate_v2(context: Ptr<Handle>, flags: Any, device: u32) -> Status = |call|
        create(call, context, device, false);
    fn cuCtxCreate_v3(context: Ptr<Handle>, affinities: Any, count: Any, flags: Any, device: u32) -> Status = |call|
        create(call, context, device, false);
    fn cuCtxCreate_v4(context: Ptr<Handle>, parameters: Any, flags: Any, device: u32) -> Status = |call|
        create(call, context, device, false);

    fn cuDevicePrimaryCtxRelease(device: u32) -> Status = |call| end(call, End::ReleaseByRuntime(device));
    fn cuDevicePrimaryCtxRelease_v2(device: u32) -> Status = |call| end(call, End::Release(device));
    fn cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(device: u32) -> Status = |call| end(call, End::Reset(device));
    fn cuCtxDestroy | cuCtxDestroy_v2(context: Handle) -> Status = |call| end(call, End::Destroy(context));

    fn cuCtxAttach(context: Ptr<Handle>, flags: Any) -> Status = |call|
        watch(call, |recorder, _| {
            context.get().and_then(|handle| recorder.ledger.contexts.change_attachments(handle, 1));
            Ok(())
        });
    fn cuCtxDetach(context: Handle) -> Status = |call| {
        let stays = |recorder: &mut Recorder| {
            let contexts = &recorder.ledger.contexts;
            let is_primary = contexts.find(|other| other.handle == context && other.retains.is_some()).is_some();
            Ok(contexts.change_attachments(context, -1).is_some() || is_primary)
        };
        match InHook::enter().and_then(|in_hook| in_hook.record_free(stays)) {
            Some(true) => (call.forward)(),
            _ => end(call, End::Destroy(context)),
        }
    };
}

#[derive(Clone, Copy)]
enum End {
    Release(u32),
    /// The runtime alone uses the unversioned function. It releases at exit, which is not the program's doing.
    ReleaseByRuntime(u32),
    Reset(u32),
    Destroy(Handle),
}

impl End {
    fn target(self, contexts: &Contexts) -> Option<Context> {
        match self {
            Self::Release(device) | Self::ReleaseByRuntime(device) | Self::Reset(device) => contexts.primary(device),
            Self::Destroy(handle) => contexts.find(|context| context.handle == handle),
        }
    }

    fn is_release(self) -> bool {
        matches!(self, Self::Release(_) | Self::ReleaseByRuntime(_))
    }
}

/// Every function of the runtime asks for the context first, and gives up there once the driver has shut down.
#[cold]
fn note_late_call() {
    InHook::enter().and_then(|in_hook| in_hook.record_if_started(|recorder| recorder.note_late_call()));
}

fn create(call: Call<Status>, context: Ptr<Handle>, device: u32, is_primary: bool) -> Status {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    let opening = in_hook.record(|recorder| {
        let is_new = !is_primary || recorder.ledger.contexts.primary(device).is_none();
        is_new.then(|| recorder.before_context(device)).transpose()
    });
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    in_hook.record(|recorder| match status {
        SUCCESS if is_primary && recorder.ledger.contexts.change_retains(device, 1).is_some() => Ok(()),
        SUCCESS => {
            close_books_at_exit();
            super::familiar::forget_all();
            recorder.context_made(call.name, (context.get().unwrap_or(0), device, is_primary), opening.flatten())
        }
        OUT_OF_MEMORY => recorder.failed(Kind::Context, call.name, Place::on(device), None),
        _ => Ok(()),
    });
    status
}

fn end(call: Call<Status>, how: End) -> Status {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    let context = in_hook.record_if_started(|recorder| {
        let context = how.target(&recorder.ledger.contexts);
        if let Some(last) = context.filter(|context| !how.is_release() || context.retains <= Some(1)) {
            recorder.before_context_ends(&last)?;
        }
        Ok(context)
    });
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    in_hook.record_if_started(|recorder| {
        if !recorder.counts_as_freed(status) {
            let End::Destroy(id) = how else { return Ok(()) };
            return recorder.refused(call.name, Key { space: Space::Numbered, id }, status);
        }
        let Some(context) = context.flatten() else { return Ok(()) };
        if how.is_release() {
            // The driver's count outlasts a reset, and ours does not.
            let is_retained = recorder.ledger.contexts.change_retains(context.device, -1) > Some(0);
            if recorder.local.driver.is_primary_active(context.device).unwrap_or(is_retained) {
                return Ok(());
            }
        }
        let is_runtimes_shutdown = matches!(how, End::ReleaseByRuntime(_)) && recorder.is_exiting();
        let ending = if is_runtimes_shutdown { Ending::Reclaimed } else { recorder.ending() };
        recorder.context_ended(&context, ending)
    });
    status
}

/// Called once the driver has registered its own handler, so that ours runs just before it stops answering.
fn close_books_at_exit() {
    extern "C" fn before_the_driver_ends() {
        IS_DRIVER_UP.store(false, Relaxed);
        if session::of_this_process().is_some()
            && !Thread::is_interrupted()
            && let Some(in_hook) = InHook::enter()
        {
            in_hook
                .record_without_sampling(|recorder| recorder.scan_for_pointers().and_then(|()| recorder.close_books()));
        }
    }
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.swap(true, Relaxed) {
        // SAFETY: the handler takes nothing and never unwinds.
        let register = || unsafe { libc::atexit(before_the_driver_ends) };
        // libc holds a lock meanwhile that `exit` needs.
        IS_DRIVER_UP.store(keep_errno(|| signals::without_signals(register)) == 0, Relaxed);
    }
}
