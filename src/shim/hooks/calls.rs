//! The two commonest hooks: one that makes something, and one that frees it.

use std::io;

use culeak_record::Kind;

use crate::intercept::{Call, Handle, Ptr, Status};
use crate::julia;
use crate::ledger::{Key, Space};
use crate::recorder::{Freeing, InHook, Placement, Recorder, Scope};

pub const SUCCESS: Status = 0;
pub const OUT_OF_MEMORY: Status = 2;

/// What a call is about to make.
#[derive(Clone, Copy)]
pub struct Request {
    pub kind: Kind,
    pub space: Space,
    pub placement: Placement,
}

impl Request {
    pub const fn of(kind: Kind, space: Space) -> Self {
        Self { kind, space, placement: Placement::Context }
    }

    pub const fn placed(self, placement: Placement) -> Self {
        Self { placement, ..self }
    }
}

/// Forwards the call, and then records with its status.
#[inline]
pub fn watch(call: Call<Status>, then: impl FnOnce(&mut Recorder, Status) -> io::Result<()>) -> Status {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    if matches!(status, SUCCESS | OUT_OF_MEMORY) {
        in_hook.record(|recorder| then(recorder, status));
    }
    status
}

pub fn allocate(call: Call<Status>, request: Request, address: Ptr<Handle>, bytes: u64) -> Status {
    let made = |status| if status == SUCCESS { address.touched() } else { None };
    let status = allocate_with(call, request, &|_, status| (made(status), Some(bytes)));
    julia::after_allocating(|| made(status).map(|id| Key { space: request.space, id }));
    status
}

/// `outcome` gives the address, which is used only after a success, and the bytes.
#[inline]
pub fn allocate_with(
    call: Call<Status>,
    request: Request,
    outcome: &(impl Fn(&mut Recorder, Status) -> (Option<Handle>, Option<u64>) + ?Sized),
) -> Status {
    watch(call, |recorder, status| {
        let (place, (id, bytes)) = (recorder.place(request.placement)?, outcome(recorder, status));
        if let (Placement::Stream(_) | Placement::Pool(_), Some(device)) = (request.placement, place.device) {
            recorder.session.devices.get(device).inspect(|device| device.note_stream_ordered());
        }
        match id.filter(|&id| id != 0) {
            _ if status != SUCCESS => recorder.failed(request.kind, call.name, place, bytes),
            Some(id) => {
                recorder.made(request.kind, call.name, place, Key { space: request.space, id }, bytes.unwrap_or(0))
            }
            None => Ok(()),
        }
    })
}

pub fn free(call: Call<Status>, space: Space, id: Handle) -> Status {
    let (Some(in_hook), key) = (InHook::enter(), Key { space, id }) else { return (call.forward)() };
    let freeing = in_hook.record_free(|recorder| recorder.begin_free(call.name, key));
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    if let Some(freeing) = freeing.filter(|freeing| status != SUCCESS || Freeing::awaits_success(freeing)) {
        in_hook.record(|recorder| recorder.finish_free(call.name, key, &freeing, status));
    }
    status
}
