//! Calls that make nothing by name, and may still take device memory the first time: for code, or for local arrays.

use culeak_record::Kind;

use super::calls::{OUT_OF_MEMORY, SUCCESS};
use super::declare::{Call, Ptr, hooks};
use super::{Any, Handle, Status, familiar};
use crate::guest::Scope;
use crate::ledger::{Key, Ledger, Space};
use crate::recorder::{Placement, Visit};
use crate::stack::mix;

/// The stack that every thread has anyway.
const USUAL_LOCAL_BYTES: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Kernel(Handle),
    Graph(Handle),
    /// Anything else, with a number that tells one such use from another.
    Other(u64),
}

impl Use {
    #[inline]
    fn handle(self) -> Handle {
        let (Self::Kernel(handle) | Self::Graph(handle) | Self::Other(handle)) = self;
        handle
    }

    fn graph(self) -> Option<Key> {
        if let Self::Graph(id) = self { Some(Key { space: Space::Graph, id }) } else { None }
    }

    /// A new graph often gets the handle of one that was destroyed.
    fn identity(self, ledger: &Ledger) -> u64 {
        let graph = self.graph().and_then(|graph| ledger.find(graph));
        graph.map_or(self.handle(), |(entry, _)| mix(self.handle(), entry.born.into()))
    }
}

hooks! {
    fn cuLaunchKernel | cuLaunchKernel_ptsz(
        kernel: Handle, grid_x: Any, grid_y: Any, grid_z: Any, block_x: Any, block_y: Any, block_z: Any, shared: Any,
        stream: Handle, parameters: Any, extra: Any,
    ) -> Status = |call| launch(call, kernel);
    fn cuLaunchCooperativeKernel | cuLaunchCooperativeKernel_ptsz(
        kernel: Handle, grid_x: Any, grid_y: Any, grid_z: Any, block_x: Any, block_y: Any, block_z: Any, shared: Any,
        stream: Handle, parameters: Any,
    ) -> Status = |call| launch(call, kernel);
    fn cuLaunchKernelEx | cuLaunchKernelEx_ptsz(config: Any, kernel: Handle, parameters: Any, extra: Any) -> Status = |call|
        launch(call, kernel);
    fn cuGraphLaunch | cuGraphLaunch_ptsz | cuGraphUpload | cuGraphUpload_ptsz(graph: Handle, stream: Handle) -> Status =
        |call| look_closer(call, Use::Graph(graph));

    fn cuCtxSetLimit(limit: u32, value: u64) -> Status = |call| watch(call, Use::Other(value << 8 | u64::from(limit)));
    fn cuFuncLoad(kernel: Handle) -> Status = |call| watch(call, Use::Other(kernel));
    fn cuKernelGetFunction | cuLibraryGetModule(loaded: Ptr<Handle>, source: Handle) -> Status = |call|
        watch(call, Use::Other(source));
    fn cuModuleGetFunction(kernel: Ptr<Handle>, module: Handle, name: Ptr<u8>) -> Status = |call|
        watch(call, Use::Other(mix(module, name.address() as u64)));
}

#[inline(always)]
fn launch(call: Call<Status>, kernel: Handle) -> Status {
    if familiar::passes(kernel) { (call.forward)() } else { watch(call, Use::Kernel(kernel)) }
}

#[inline(never)]
fn watch(call: Call<Status>, what: Use) -> Status {
    if Visit::begin_unchecked().is_some_and(|visit| !visit.is_routine(call.name, what.handle())) {
        return look_closer(call, what);
    }
    if let Use::Kernel(kernel) = what {
        familiar::admit(kernel);
    }
    (call.forward)()
}

#[cold]
fn look_closer(call: Call<Status>, what: Use) -> Status {
    let Some(visit) = Visit::begin() else { return (call.forward)() };
    let before = visit.record(|recorder| {
        let place = recorder.place(Placement::Context)?;
        Ok(recorder
            .is_first_use(call.name, what.identity(recorder.ledger))
            .then(|| (place, recorder.begin_measuring(Kind::Cost, place.device))))
    });
    let Some((place, reading)) = before.flatten() else { return (call.forward)() };
    let status = visit.thread.within(Scope::Driver, call.forward);
    visit.record(|recorder| {
        if status != SUCCESS {
            return if status == OUT_OF_MEMORY { recorder.failed(Kind::Cost, call.name, place, None) } else { Ok(()) };
        }
        recorder.note_use(call.name, what.identity(recorder.ledger));
        if !matches!(what, Use::Other(_)) {
            place.mark_used();
        }
        let Some(bytes) = recorder.cost_since(reading).filter(|&bytes| bytes != 0) else { return Ok(()) };
        // The whole device's figure also moves with other processes, so it needs the kernel's own word for the cost.
        let has_arrays = |kernel| recorder.local.driver.local_bytes(kernel) > Some(USUAL_LOCAL_BYTES);
        if !reading.is_some_and(|reading| reading.is_own) && !matches!(what, Use::Kernel(kernel) if has_arrays(kernel))
        {
            return Ok(());
        }
        match what.graph().map(|graph| recorder.ledger.resize(graph, bytes as i64, recorder.now)).transpose()?.flatten()
        {
            Some(_) => Ok(()),
            None => recorder.charge(call.name, place, bytes),
        }
    });
    status
}
