//! Calls that make nothing by name, and may still take device memory the first time: for code, or for local arrays.

use std::io;

use culeak_record::Kind;

use super::calls::{OUT_OF_MEMORY, SUCCESS};
use super::familiar;
use crate::guest::{clock, mix};
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::measure::Arguments;
use crate::recorder::{Baseline, InHook, Place, Placement, Recorder, Scope};

#[derive(Clone, Copy)]
enum Use {
    Kernel(Handle),
    Limit,
    /// Anything else, with a number that tells one such use from another.
    Other(u64),
}

impl Use {
    /// `None` for one that is never routine.
    fn handle(self) -> Option<Handle> {
        match self {
            Self::Kernel(handle) | Self::Other(handle) => Some(handle),
            Self::Limit => None,
        }
    }

    fn kernel(self) -> Option<Handle> {
        if let Self::Kernel(kernel) = self { Some(kernel) } else { None }
    }
}

hooks! {
    fn cuLaunchKernel | cuLaunchKernel_ptsz(
        kernel: Handle, grid_x: Any, grid_y: Any, grid_z: Any, block_x: Any, block_y: Any, block_z: Any, shared: Any,
        stream: Handle, each: usize, extra: usize,
    ) -> Status, unless (familiar::passes_as_work(kernel)) = |call| watch_launch(call, kernel, Arguments { each, extra });
    fn cuLaunchCooperativeKernel | cuLaunchCooperativeKernel_ptsz(
        kernel: Handle, grid_x: Any, grid_y: Any, grid_z: Any, block_x: Any, block_y: Any, block_z: Any, shared: Any,
        stream: Handle, each: usize,
    ) -> Status, unless (familiar::passes_as_work(kernel)) = |call| watch_launch(call, kernel, Arguments { each, extra: 0 });
    fn cuLaunchKernelEx | cuLaunchKernelEx_ptsz(
        config: Any, kernel: Handle, each: usize, extra: usize,
    ) -> Status, unless (familiar::passes_as_work(kernel)) = |call| watch_launch(call, kernel, Arguments { each, extra });

    // Each call may take memory or give it back.
    fn cuCtxSetLimit(limit: u32, value: u64) -> Status = |call| look_closer(call, Use::Limit);
    fn cuFuncLoad(kernel: Handle) -> Status = |call| watch(call, kernel);
    fn cuKernelGetFunction | cuLibraryGetModule(loaded: Ptr<Handle>, source: Handle) -> Status,
        unless (familiar::passes(familiar::look_up_of(source))) = |call| watch_look_up(call, source);
    fn cuLibraryGetGlobal | cuModuleGetGlobal_v2(address: Any, bytes: Any, source: Handle, name: Any) -> Status = |call|
        watch(call, source);
    fn cuModuleGetFunction(kernel: Ptr<Handle>, module: Handle, name: Ptr<u8>) -> Status = |call|
        watch(call, mix(module, name.address() as u64));
}

#[inline(never)]
fn watch_launch(call: Call<Status>, kernel: Handle, arguments: Arguments) -> Status {
    let Some(in_hook) = InHook::enter_unchecked() else { return (call.forward)() };
    let now = clock::rough_seconds();
    in_hook.count_work(now);
    let status = if in_hook.is_routine(call.name, kernel, now) {
        familiar::admit(kernel, now);
        (call.forward)()
    } else {
        look_closer(call, Use::Kernel(kernel))
    };
    if status == SUCCESS {
        in_hook.record_use(|recorder| recorder.note_launch(kernel, arguments));
    }
    status
}

/// Only the hooks that ask [`familiar::passes`] may take a place in its table.
fn watch_look_up(call: Call<Status>, source: Handle) -> Status {
    watch_with(call, source, |now| familiar::admit(familiar::look_up_of(source), now))
}

fn watch(call: Call<Status>, handle: u64) -> Status {
    watch_with(call, handle, |_| ())
}

#[inline]
fn watch_with(call: Call<Status>, handle: u64, if_routine: impl FnOnce(f64)) -> Status {
    let Some(in_hook) = InHook::enter_unchecked() else { return (call.forward)() };
    let now = clock::rough_seconds();
    if !in_hook.is_routine(call.name, handle, now) {
        return look_closer(call, Use::Other(handle));
    }
    if_routine(now);
    (call.forward)()
}

/// What is known before a call that may have a cost.
struct Before {
    place: Place,
    baseline: Option<Baseline>,
    stack_bytes: Option<u64>,
}

#[cold]
fn look_closer(call: Call<Status>, what: Use) -> Status {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    let Some(before) = in_hook.record(|recorder| look_before(recorder, call.name, what)) else {
        return (call.forward)();
    };
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    in_hook.record(|recorder| match status {
        SUCCESS => book_cost(recorder, call.name, what, &before),
        OUT_OF_MEMORY => recorder.failed(Kind::Cost, call.name, before.place, None),
        _ => Ok(()),
    });
    status
}

fn look_before(recorder: &mut Recorder, function: &'static str, what: Use) -> io::Result<Before> {
    let place = recorder.place(Placement::Context)?;
    let baseline = match what.handle() {
        Some(handle) if !recorder.is_first_use(function, handle) => None,
        handle => recorder.begin_measuring_if(Kind::Cost, place.device, handle.is_none()),
    };
    let stack_bytes = what.kernel().and_then(|_| recorder.local.driver.stack_bytes());
    Ok(Before { place, baseline, stack_bytes })
}

fn book_cost(recorder: &mut Recorder, function: &'static str, what: Use, before: &Before) -> io::Result<()> {
    if let Some(handle) = what.handle() {
        recorder.note_use(function, handle);
    }
    if what.kernel().is_some() {
        before.place.mark_used();
    }
    // The whole device's figure also moves with other processes.
    let measured = recorder.cost_or_return_since(before.baseline.filter(|baseline| baseline.is_own))?;
    let of_stack = || recorder.cost_of_stack(what.kernel()?, before.place.device?, before.stack_bytes?);
    match measured.or_else(of_stack) {
        None | Some(0) => Ok(()),
        Some(bytes) => recorder.charge(function, before.place, bytes),
    }
}
