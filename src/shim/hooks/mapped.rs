//! Virtual memory management: `cuMemCreate`, and the handles and mappings that keep its memory alive.

use std::io;

use culeak_record::Kind;

use super::calls::{SUCCESS, watch};
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::ledger::{Key, Link, Mappings, Space};
use crate::recorder::{InHook, Placement, Recorder, Scope};

const ON_DEVICE: u32 = 1;

/// `CUmemAllocationProp`, up to its location.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Properties {
    types: [u32; 2],
    location: u32,
    ordinal: u32,
}

impl Properties {
    pub fn device(self) -> Option<u32> {
        (self.location == ON_DEVICE).then_some(self.ordinal)
    }
}

hooks! {
    fn cuMemCreate(handle: Ptr<Handle>, bytes: u64, properties: Ptr<Properties>, flags: Any) -> Status = |call|
        watch(call, |recorder, status| {
            let (kind, placement) = match properties.get().and_then(Properties::device) {
                Some(device) => (Kind::Device, Placement::Ordinal(device)),
                None => (Kind::Pinned, Placement::Device),
            };
            let place = recorder.place(placement)?;
            match handle.get() {
                Some(handle) if status == SUCCESS => recorder.made(kind, call.name, place, back(recorder, handle), bytes),
                _ => recorder.failed(kind, call.name, place, Some(bytes)),
            }
        });
    fn cuMemImportFromShareableHandle(handle: Ptr<Handle>, shared: Any, kind: Any) -> Status = |call|
        watch(call, |recorder, status| {
            let Some(handle) = handle.get().filter(|_| status == SUCCESS) else { return Ok(()) };
            let place = recorder.place(Placement::Device)?;
            recorder.made(Kind::Imported, call.name, place, back(recorder, handle), 0)
        });
    fn cuMemRetainAllocationHandle(handle: Ptr<Handle>, address: Handle) -> Status = |call|
        watch(call, |recorder, status| {
            link(recorder, status, |all| Some(Link::Handle { handle: handle.get()?, backing: all.backing_at(address)? }));
            Ok(())
        });
    fn cuMemMap(start: Handle, bytes: u64, offset: u64, handle: Handle, flags: Any) -> Status = |call|
        watch(call, |recorder, status| map(recorder, status, start, bytes, handle));
    fn cuMemRelease(handle: Handle) -> Status = |call| unlink(call, handle, &|all| all.detach_handle(handle));
    fn cuMemUnmap(start: Handle, bytes: u64) -> Status = |call| unlink(call, start, &|all| all.detach_range(start, bytes));
}

fn back(recorder: &Recorder, handle: Handle) -> Key {
    let backing = recorder.ledger.resources.fresh_key(Space::Backing);
    recorder.ledger.mappings.lock().add(Link::Handle { handle, backing });
    backing
}

fn link(recorder: &Recorder, status: Status, find: impl FnOnce(&Mappings) -> Option<Link>) -> Option<Link> {
    let mut mappings = recorder.ledger.mappings.lock();
    (status == SUCCESS).then(|| find(&mappings))?.inspect(|&link| mappings.add(link))
}

fn map(recorder: &mut Recorder, status: Status, start: Handle, bytes: u64, handle: Handle) -> io::Result<()> {
    let mapping =
        link(recorder, status, |all| Some(Link::Mapping { start, bytes, backing: all.backing_of_handle(handle)? }));
    // Imported memory shows its size only now.
    match mapping.and_then(|mapping| recorder.ledger.resources.find(mapping.backing())) {
        Some((entry, _)) if entry.bytes() == 0 => {
            recorder.ledger.resources.resize(entry.key(), bytes as i64, recorder.now).map(drop)
        }
        _ => Ok(()),
    }
}

fn unlink(call: Call<Status>, id: Handle, detach: &dyn Fn(&mut Mappings) -> Vec<Link>) -> Status {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    let links = in_hook.record_if_started(|recorder| Ok(detach(&mut recorder.ledger.mappings.lock())));
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    in_hook.record_if_started(|recorder| {
        let links = links.unwrap_or_default();
        if !recorder.counts_as_freed(status) {
            links.into_iter().for_each(|link| recorder.ledger.mappings.lock().attach(link));
            return recorder.refused(call.name, Key { space: Space::Address, id }, status);
        }
        for link in links {
            let Some(backing) = recorder.ledger.mappings.lock().cut(link) else { continue };
            let freeing = recorder.begin_free(call.name, backing)?;
            recorder.finish_free(call.name, backing, &freeing, SUCCESS)?;
        }
        Ok(())
    });
    status
}
