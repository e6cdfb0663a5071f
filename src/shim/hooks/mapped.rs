//! Virtual memory management: `cuMemCreate`, and the handles and mappings that keep its memory alive.

use std::io;
use std::ops::Range;

use culeak_record::Kind;

use super::calls::{SUCCESS, watch};
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::ledger::{Key, Link, Mappings, Space};
use crate::measure::Location;
use crate::recorder::{InHook, Placement, Recorder, Scope};

const AS_DESCRIPTOR: u32 = 1;
/// A descriptor that is closed at all is mostly closed soon.
const RECENT_DESCRIPTORS: usize = 4;

/// `CUmemAllocationProp`, up to its location.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Properties {
    types: [u32; 2],
    location: Location,
}

hooks! {
    fn cuMemCreate(handle: Ptr<Handle>, bytes: u64, properties: Ptr<Properties>, flags: Any) -> Status = |call|
        watch(call, |recorder, status| {
            recorder.end_what_closed_descriptors_kept(RECENT_DESCRIPTORS)?;
            let (kind, placement) = match properties.get().and_then(|properties| properties.location.device()) {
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
    fn cuMemExportToShareableHandle(shared: Ptr<i32>, handle: Handle, kind: u32, flags: Any) -> Status = |call|
        watch(call, |recorder, status| {
            let descriptor = (status == SUCCESS && kind == AS_DESCRIPTOR).then(|| shared.get()).flatten();
            descriptor.map_or(Ok(()), |descriptor| recorder.exported(handle, descriptor))
        });

    fn cuMulticastCreate(handle: Ptr<Handle>, properties: Any) -> Status = |call|
        watch(call, |recorder, status| {
            let Some(handle) = handle.get().filter(|_| status == SUCCESS) else { return Ok(()) };
            let place = recorder.place(Placement::Device)?;
            recorder.made(Kind::Handle, call.name, place, back(recorder, handle), 0)
        });
    fn cuMulticastBindMem(multicast: Handle, offset: u64, memory: Handle, from: Any, bytes: Any, flags: Any) -> Status = |call|
        bind(call, offset, &|all| all.backing_of_handle(multicast).zip(all.backing_of_handle(memory)));
    fn cuMulticastBindMem_v2(
        multicast: Handle, device: u32, offset: u64, memory: Handle, from: Any, bytes: Any, flags: Any,
    ) -> Status = |call| bind(call, offset, &|all| all.backing_of_handle(multicast).zip(all.backing_of_handle(memory)));
    fn cuMulticastBindAddr(multicast: Handle, offset: u64, address: Handle, bytes: Any, flags: Any) -> Status = |call|
        bind(call, offset, &|all| all.backing_of_handle(multicast).zip(all.backing_at(address)));
    fn cuMulticastBindAddr_v2(multicast: Handle, device: u32, offset: u64, address: Handle, bytes: Any, flags: Any) -> Status =
        |call| bind(call, offset, &|all| all.backing_of_handle(multicast).zip(all.backing_at(address)));
    fn cuMulticastUnbind(multicast: Handle, device: u32, offset: u64, bytes: u64) -> Status = |call|
        unlink(call, multicast, &|all| {
            all.backing_of_handle(multicast).map_or(Vec::new(), |of| all.detach_bindings(of, offset..offset.saturating_add(bytes)))
        });

    fn cuLogicalEndpointBindMem(id: u32, device: u32, offset: u64, memory: Handle, from: Any, bytes: Any, flags: Any) -> Status =
        |call| bind(call, offset, &|all| Some((endpoint(id), all.backing_of_handle(memory)?)));
    fn cuLogicalEndpointBindAddr(id: u32, device: u32, offset: u64, address: Handle, bytes: Any, flags: Any) -> Status = |call|
        bind(call, offset, &|all| Some((endpoint(id), all.backing_at(address)?)));
    fn cuLogicalEndpointUnbind(id: u32, device: u32, offset: u64, bytes: u64) -> Status = |call|
        unlink(call, id.into(), &|all| all.detach_bindings(endpoint(id), offset..offset.saturating_add(bytes)));
    fn cuLogicalEndpointDestroy(id: u32) -> Status = |call|
        unlink(call, id.into(), &|all| all.detach_bindings(endpoint(id), 0..u64::MAX));
}

fn endpoint(id: u32) -> Key {
    Key { space: Space::Handle, id: id.into() }
}

/// `find` gives the multicast object or endpoint, and the memory that is bound to it.
fn bind(call: Call<Status>, offset: u64, find: &dyn Fn(&Mappings) -> Option<(Key, Key)>) -> Status {
    watch(call, |recorder, status| {
        link(recorder, status, |all| find(all).map(|(to, backing)| Link::Binding { to, offset, backing }));
        Ok(())
    })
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
    let Some((entry, site)) = mapping.and_then(|mapping| recorder.ledger.resources.find(mapping.backing())) else {
        return Ok(());
    };
    // Imported memory shows its size only now.
    if entry.bytes() == 0 && site.operation.kind == Kind::Imported {
        recorder.ledger.resources.resize(entry.key(), bytes as i64, recorder.now)?;
    }
    recorder.ledger.sleepers.mapped(start..start.saturating_add(bytes), site)
}

/// The addresses from the first to the last of these links that map a pool's segment.
fn span_of_segments(recorder: &Recorder, links: &[Link]) -> Option<Range<u64>> {
    let of_segment = |link: &Link| {
        let Link::Mapping { start, bytes, backing } = *link else { return None };
        recorder.ledger.resources.find(backing)?.1.is_segment().then_some(start..start.saturating_add(bytes))
    };
    links.iter().filter_map(of_segment).reduce(|first, later| first.start..later.end)
}

fn unlink(call: Call<Status>, id: Handle, detach: &dyn Fn(&mut Mappings) -> Vec<Link>) -> Status {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    let links = in_hook.record_if_started(|recorder| Ok(detach(&mut recorder.ledger.mappings.lock())));
    let status = in_hook.thread.within(Scope::Driver, call.forward);
    in_hook.record_if_started(|recorder| {
        let mut links = links.unwrap_or_default();
        if !recorder.counts_as_freed(status) {
            links.into_iter().for_each(|link| recorder.ledger.mappings.lock().attach(link));
            return recorder.refused(call.name, Key { space: Space::Address, id }, status);
        }
        recorder.end_what_closed_descriptors_kept(RECENT_DESCRIPTORS)?;
        if let Some(addresses) = span_of_segments(recorder, &links) {
            recorder.ledger.sleepers.unmapped(addresses)?;
        }
        while let Some(link) = links.pop() {
            let Some(backing) = recorder.ledger.mappings.lock().cut(link) else { continue };
            links.extend(recorder.ledger.mappings.lock().detach_bindings(backing, 0..u64::MAX));
            let freeing = recorder.begin_free(call.name, backing)?;
            recorder.finish_free(call.name, backing, &freeing, SUCCESS)?;
        }
        Ok(())
    });
    status
}
