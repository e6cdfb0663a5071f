//! Calls that make nothing by name, and may still take device memory the first time: for code, or for local arrays.

use culeak_record::Kind;

use super::calls::{OUT_OF_MEMORY, SUCCESS};
use super::familiar;
use super::operands::{self, Arguments};
use crate::guest::{clock, mix};
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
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
        stream: Handle, each: Ptr<Ptr<u64>>, extra: Ptr<Ptr<u64>>,
    ) -> Status, unless (familiar::passes(kernel)) = |call| watch_launch(call, kernel, Arguments { each, extra });
    fn cuLaunchCooperativeKernel | cuLaunchCooperativeKernel_ptsz(
        kernel: Handle, grid_x: Any, grid_y: Any, grid_z: Any, block_x: Any, block_y: Any, block_z: Any, shared: Any,
        stream: Handle, each: Ptr<Ptr<u64>>,
    ) -> Status, unless (familiar::passes(kernel)) = |call| watch_launch(call, kernel, Arguments { each, extra: Ptr::NULL });
    fn cuLaunchKernelEx | cuLaunchKernelEx_ptsz(
        config: Any, kernel: Handle, each: Ptr<Ptr<u64>>, extra: Ptr<Ptr<u64>>,
    ) -> Status, unless (familiar::passes(kernel)) = |call| watch_launch(call, kernel, Arguments { each, extra });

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
    let sampled = in_hook.count_launches(familiar::take_launches(kernel), now);
    let status = if in_hook.is_routine(call.name, kernel, now) {
        familiar::admit(kernel, now);
        (call.forward)()
    } else {
        look_closer(call, Use::Kernel(kernel))
    };
    if let Some(launches) = sampled.filter(|_| status == SUCCESS) {
        operands::note(in_hook, kernel, arguments, launches);
    }
    status
}

/// Only the hooks that ask [`familiar::passes`] may take a place in its table.
fn watch_look_up(call: Call<Status>, source: Handle) -> Status {
    watch_with(call, source, |now| familiar::admit_late(familiar::look_up_of(source), now))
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

#[cold]
fn look_closer(call: Call<Status>, what: Use) -> Status {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    let before = in_hook.record(|recorder| {
        let place = recorder.place(Placement::Context)?;
        let is_first = what.handle().is_none_or(|handle| recorder.is_first_use(call.name, handle));
        Ok(is_first.then(|| (place, begin_measuring(recorder, place, what))))
    });
    let Some((place, baseline)) = before.flatten() else { return (call.forward)() };
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    in_hook.record(|recorder| {
        if status != SUCCESS {
            return if status == OUT_OF_MEMORY { recorder.failed(Kind::Cost, call.name, place, None) } else { Ok(()) };
        }
        what.handle().inspect(|&handle| recorder.note_use(call.name, handle));
        if what.kernel().is_some() {
            place.mark_used();
        }
        let Some(bytes) = recorder.cost_or_return_since(baseline)?.filter(|&bytes| bytes != 0) else { return Ok(()) };
        // The whole device's figure also moves with other processes, so it needs the kernel's own word for the cost.
        let is_ours = baseline.is_some_and(|baseline| baseline.is_own)
            || what.kernel().is_some_and(|kernel| recorder.has_local_arrays(kernel));
        if is_ours { recorder.charge(call.name, place, bytes) } else { Ok(()) }
    });
    status
}

fn begin_measuring(recorder: &mut Recorder, place: Place, what: Use) -> Option<Baseline> {
    let is_likely = |recorder: &Recorder| {
        what.handle().is_none() || what.kernel().is_some_and(|kernel| recorder.has_local_arrays(kernel))
    };
    recorder.begin_measuring_if(Kind::Cost, place.device, is_likely)
}
