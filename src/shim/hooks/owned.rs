//! The hooks for a plan or a handle, which owns whatever its library allocates while working for it.

use std::io;

use culeak_record::Kind;

use super::calls::SUCCESS;
use crate::intercept::{Call, Status};
use crate::ledger::{Ending, Key, OwnerId};
use crate::recorder::{Freeing, InHook, Placement, Recorder, Scope};

/// What differs between the libraries.
#[derive(Clone, Copy)]
pub struct Library {
    pub kind: Kind,
    /// Its status for a lack of memory, where that can mean nothing else.
    pub out_of_memory: Option<Status>,
    /// A second status of success.
    pub in_progress: Status,
}

impl Library {
    fn succeeded(self, status: Status) -> bool {
        status == SUCCESS || status == self.in_progress
    }
}

/// A library may call its own functions, or another's, for the same plan or handle.
fn outermost() -> Option<InHook> {
    InHook::enter().filter(|in_hook| !matches!(in_hook.scope, Scope::Owner(_)))
}

/// `keys` gives what the call made. `then` gets the owner of the first.
pub fn create(
    call: Call<Status>,
    library: Library,
    keys: &dyn Fn() -> Vec<Key>,
    then: &dyn Fn(&Recorder, OwnerId),
) -> Status {
    let Some(in_hook) = outermost() else { return (call.forward)() };
    let begun = in_hook.record(|recorder| {
        let device = recorder.place(Placement::Device)?.device.filter(|_| library.kind == Kind::Handle);
        Ok((recorder.ledger.owners.begin(), recorder.begin_measuring(library.kind, device)))
    });
    let Some((owner, baseline)) = begun else { return (call.forward)() };
    let status = in_hook.thread.within(Scope::Owner(owner), call.forward);
    in_hook.record(|recorder| {
        let (place, ledger) = (recorder.place(Placement::Context)?, recorder.ledger);
        let keys = if library.succeeded(status) { keys() } else { Vec::new() };
        let Some((&first, others)) = keys.split_first() else {
            fail_if_short(recorder, call.name, library, owner, status)?;
            return ledger.owners.end(
                owner,
                recorder.site(library.kind, call.name, place.device)?,
                false,
                recorder.now,
            );
        };
        place.mark_used();
        // A handle also loads code, which no allocation shows.
        let bytes = ledger.owners.bytes_of(owner).max(recorder.cost_since(baseline.filter(|r| r.is_own)).unwrap_or(0));
        recorder.made(library.kind, call.name, place, first, bytes)?;
        ledger.owners.attach(owner, first)?;
        then(recorder, owner);
        others.iter().try_for_each(|&key| recorder.made(library.kind, call.name, place, key, 0))
    });
    status
}

/// `then` runs after a success.
pub fn work_for(call: Call<Status>, library: Library, key: Key, then: &dyn Fn(&Recorder, OwnerId)) -> Status {
    let found =
        outermost().and_then(|in_hook| Some((in_hook, in_hook.record_if_started(|r| Ok(r.ledger.owners.find(key)))??)));
    let Some((in_hook, owner)) = found else { return (call.forward)() };
    let status = in_hook.thread.within(Scope::Owner(owner), call.forward);
    in_hook.record(|recorder| {
        if library.succeeded(status) {
            then(recorder, owner);
        }
        fail_if_short(recorder, call.name, library, owner, status)
    });
    status
}

pub fn destroy(call: Call<Status>, library: Library, key: Key) -> Status {
    let begun = outermost().and_then(|in_hook| {
        in_hook.record_if_started(|recorder| {
            let owner = recorder.ledger.owners.detach(key).unwrap_or_else(|| recorder.ledger.owners.begin());
            Ok((in_hook, owner, recorder.begin_free(call.name, key)?))
        })
    });
    let Some((in_hook, owner, freeing)) = begun else { return (call.forward)() };
    let status = in_hook.thread.within(Scope::Owner(owner), call.forward);
    in_hook.record(|recorder| {
        let counts =
            recorder.finish_free(call.name, key, &freeing, if library.succeeded(status) { SUCCESS } else { status })?;
        match &freeing {
            Freeing::Resource(withdrawn) if counts => {
                let is_shutdown = recorder.ending() == Ending::Reclaimed;
                recorder.ledger.owners.end(owner, withdrawn.account, is_shutdown, recorder.now)
            }
            Freeing::Resource(_) => recorder.ledger.owners.attach(owner, key),
            _ => recorder.ledger.owners.end(owner, recorder.site(Kind::Free, call.name, None)?, false, recorder.now),
        }
    });
    status
}

fn fail_if_short(
    recorder: &mut Recorder,
    name: &'static str,
    library: Library,
    id: OwnerId,
    status: Status,
) -> io::Result<()> {
    let refused_bytes = recorder.ledger.owners.replace_refused_bytes(id, None);
    if library.succeeded(status) || refused_bytes.is_none() && Some(status) != library.out_of_memory {
        return Ok(());
    }
    let place = recorder.place(Placement::Context)?;
    recorder.failed(library.kind, name, place, refused_bytes)
}
