//! The driver's other objects: modules, streams, events, textures and green contexts.

use culeak_record::Kind;

use super::calls::{OUT_OF_MEMORY, Request, SUCCESS, free};
use super::memory::IpcHandle;
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::ledger::{Key, Space};
use crate::recorder::{InHook, Placement, Recorder, Scope};

const MODULE: Request = Request::of(Kind::Module, Space::Module);
const LIBRARY: Request = MODULE.placed(Placement::Device);
const STREAM: Request = Request::of(Kind::Stream, Space::Stream);
const EVENT: Request = Request::of(Kind::Event, Space::Event);

/// A measurement takes far longer than making an event does, so only what may take device memory has one.
#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    Measured,
    Nothing,
}
use Cost::{Measured, Nothing};

hooks! {
    fn cuModuleLoad | cuModuleLoadData | cuModuleLoadFatBinary(module: Ptr<Handle>, source: Any) -> Status = |call|
        create(call, MODULE, module, Measured);
    fn cuModuleLoadDataEx(module: Ptr<Handle>, image: Any, count: Any, options: Any, values: Any) -> Status = |call|
        create(call, MODULE, module, Measured);
    fn cuLibraryLoadData | cuLibraryLoadFromFile(
        library: Ptr<Handle>, source: Any, jit_options: Any, jit_values: Any, jit_count: Any, options: Any, values: Any,
        count: Any,
    ) -> Status = |call| create(call, LIBRARY, library, Measured);
    fn cuModuleUnload | cuLibraryUnload(module: Handle) -> Status = |call| unload(call, module);

    fn cuStreamCreate(stream: Ptr<Handle>, flags: Any) -> Status = |call| create(call, STREAM, stream, Measured);
    fn cuStreamCreateWithPriority(stream: Ptr<Handle>, flags: Any, priority: Any) -> Status = |call|
        create(call, STREAM, stream, Measured);
    fn cuGreenCtxStreamCreate(stream: Ptr<Handle>, context: Handle, flags: Any, priority: Any) -> Status = |call|
        create(call, STREAM, stream, Measured);
    fn cuStreamDestroy | cuStreamDestroy_v2(stream: Handle) -> Status = |call| free(call, Space::Stream, stream);

    fn cuEventCreate(event: Ptr<Handle>, flags: Any) -> Status = |call| create(call, EVENT, event, Nothing);
    fn cuIpcOpenEventHandle(event: Ptr<Handle>, handle: IpcHandle) -> Status = |call| create(call, EVENT, event, Nothing);
    fn cuEventDestroy | cuEventDestroy_v2(event: Handle) -> Status = |call| free(call, Space::Event, event);

    fn cuTexObjectCreate(texture: Ptr<Handle>, resource: Any, sampling: Any, view: Any) -> Status = |call|
        create(call, Request::of(Kind::Texture, Space::Texture), texture, Nothing);
    fn cuTexObjectDestroy(texture: Handle) -> Status = |call| free(call, Space::Texture, texture);
    fn cuSurfObjectCreate(surface: Ptr<Handle>, resource: Any) -> Status = |call|
        create(call, Request::of(Kind::Texture, Space::Surface), surface, Nothing);
    fn cuSurfObjectDestroy(surface: Handle) -> Status = |call| free(call, Space::Surface, surface);

    fn cuGreenCtxCreate(context: Ptr<Handle>, resources: Any, device: u32, flags: Any) -> Status = |call|
        create(call, Request::of(Kind::Handle, Space::Handle).placed(Placement::Ordinal(device)), context, Measured);
    fn cuGreenCtxDestroy(context: Handle) -> Status = |call| free(call, Space::Handle, context);
}

/// Its kernels and variables may have been loaded long after it, as they were first used. Those go too.
fn unload(call: Call<Status>, module: Handle) -> Status {
    if let Some(session) = crate::session::current() {
        session.ledger.contexts.count_unload();
        super::familiar::forget_all();
    }
    let in_hook = InHook::enter().filter(|in_hook| !matches!(in_hook.scope, Scope::Owner(_)));
    let begin = |recorder: &mut Recorder| {
        // A handler of `exit` may be too late to ask.
        let device = recorder.current_context().map(|context| context.device);
        let is_open = device
            .and_then(|ordinal| recorder.session.devices.get(ordinal))
            .is_some_and(|device| !device.words.is_closed());
        Ok(recorder.begin_measuring(Kind::Module, device.filter(|_| is_open)))
    };
    let baseline = in_hook.and_then(|in_hook| in_hook.record_if_started(begin)).flatten();
    let status = free(call, Space::Module, module);
    if let Some(in_hook) = in_hook.filter(|_| baseline.is_some()) {
        in_hook.record(|recorder| recorder.cost_or_return_since(baseline));
    }
    status
}

/// What a library makes for a plan or a handle is part of that, and a process with no context has not used CUDA yet.
pub fn create(call: Call<Status>, request: Request, made: Ptr<Handle>, cost: Cost) -> Status {
    let Some(in_hook) = InHook::enter().filter(|in_hook| !matches!(in_hook.scope, Scope::Owner(_))) else {
        return (call.forward)();
    };
    let baseline = (cost == Measured).then(|| {
        in_hook.record_if_started(|recorder| {
            recorder.place(request.placement).map(|at| recorder.begin_measuring(request.kind, at.device))
        })
    });
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    in_hook.record_if_started(|recorder| {
        let place = recorder.place(request.placement)?;
        match status {
            SUCCESS => made.touched().filter(|&id| id != 0).map_or(Ok(()), |id| {
                let bytes = recorder.cost_since(baseline.flatten().flatten()).unwrap_or(0);
                recorder.made(request.kind, call.name, place, Key { space: request.space, id }, bytes)
            }),
            OUT_OF_MEMORY => recorder.failed(request.kind, call.name, place, None),
            _ => Ok(()),
        }
    });
    status
}
