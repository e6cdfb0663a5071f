//! Stream-ordered allocation, and the driver's pools that serve it. A pool's memory is where the pool is, whatever the stream.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use culeak_record::Kind;

use super::calls::{Request, SUCCESS, allocate, free, watch};
use super::graphs::is_captured;
use super::objects::{Cost, create};
use crate::guest::{ProcessLock, contain, keep_errno};
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::ledger::{Key, Map, Space};
use crate::measure::Location;
use crate::recorder::Placement;

const DEVICE: Request = Request::of(Kind::Device, Space::Address);
const PINNED: u32 = 1;
const MANAGED: u32 = 2;

/// What each pool's allocations are. A default pool can be asked for before there is a record.
static REQUESTS: ProcessLock<Option<Map<Handle, Request>>> = ProcessLock::new(None);
/// Until there is, no allocation needs to look its pool up.
static HAS_POOL_BEYOND_GPU_0: AtomicBool = AtomicBool::new(false);

/// `CUmemPoolProps`, up to its limit. Before CUDA 12.2 that is reserved, and so 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PoolProperties {
    memory: u32,
    handle_types: u32,
    location: Location,
    security: usize,
    most_bytes: u64,
}

hooks! {
    fn cuMemAllocAsync | cuMemAllocAsync_ptsz(address: Ptr<Handle>, bytes: u64, stream: Handle) -> Status = |call|
        allocate_on(call, stream, DEVICE.placed(Placement::Stream(stream)), address, bytes);
    fn cuMemAllocFromPoolAsync | cuMemAllocFromPoolAsync_ptsz(
        address: Ptr<Handle>, bytes: u64, pool: Handle, stream: Handle,
    ) -> Status = |call| allocate_on(call, stream, request_of(pool).unwrap_or(DEVICE.placed(Placement::Stream(stream))), address, bytes);
    fn cuMemFreeAsync | cuMemFreeAsync_ptsz(address: Handle, stream: Handle) -> Status = |call|
        if is_captured(call, stream) { (call.forward)() } else { free(call, Space::Address, address) };

    fn cuMemPoolCreate(pool: Ptr<Handle>, properties: Ptr<PoolProperties>) -> Status = |call| create_pool(call, pool, properties);
    fn cuDeviceGetDefaultMemPool | cuDeviceGetMemPool(pool: Ptr<Handle>, ordinal: u32) -> Status = |call|
        find_pool(call, pool, &|| Some(Location::on_device(ordinal)), PINNED);
    fn cuMemGetDefaultMemPool | cuMemGetMemPool(pool: Ptr<Handle>, location: Ptr<Location>, memory: u32) -> Status = |call|
        find_pool(call, pool, &|| location.get(), memory);
    fn cuMemPoolImportFromShareableHandle(pool: Ptr<Handle>, shared: Any, kind: Any, flags: Any) -> Status = |call|
        create(call, Request::of(Kind::Pool, Space::Pool).placed(Placement::Device), pool, Cost::Nothing);
    fn cuMemPoolDestroy(pool: Handle) -> Status = |call| {
        if let Some(session) = crate::session::current() {
            keep_errno(|| contain(|| session.devices.all().for_each(|device| device.remove_pool(pool))));
        }
        free(call, Space::Pool, pool)
    };
}

#[inline]
fn allocate_on(call: Call<Status>, stream: Handle, request: Request, address: Ptr<Handle>, bytes: u64) -> Status {
    if !is_captured(call, stream) {
        return allocate(call, request, address, bytes);
    }
    watch(call, |recorder, status| {
        let (place, address) = (recorder.place(request.placement)?, address.get().filter(|_| status == SUCCESS));
        address.map_or(Ok(()), |address| recorder.plan_allocation(call.name, place, address))
    })
}

#[inline]
fn request_of(pool: Handle) -> Option<Request> {
    let may_differ = HAS_POOL_BEYOND_GPU_0.load(Relaxed)
        || crate::session::current().is_some_and(|session| session.devices.are_several());
    may_differ.then(|| keep_errno(|| contain(|| REQUESTS.lock().as_ref()?.get(&pool).copied())))??
}

fn note_pool(pool: Handle, location: Location, memory: u32) {
    let request = match location.device() {
        _ if memory == MANAGED => Request::of(Kind::Managed, Space::Address).placed(Placement::Device),
        Some(device) => DEVICE.placed(Placement::Pool(device)),
        None => Request::of(Kind::Pinned, Space::Address).placed(Placement::Device),
    };
    HAS_POOL_BEYOND_GPU_0.fetch_or(memory == MANAGED || location.device() != Some(0), Relaxed);
    REQUESTS.lock().get_or_insert_default().insert(pool, request);
}

fn find_pool(call: Call<Status>, pool: Ptr<Handle>, location: &dyn Fn() -> Option<Location>, memory: u32) -> Status {
    let status = (call.forward)();
    if status == SUCCESS {
        keep_errno(|| contain(|| pool.get().zip(location()).map(|(pool, location)| note_pool(pool, location, memory))));
    }
    status
}

fn create_pool(call: Call<Status>, pool: Ptr<Handle>, properties: Ptr<PoolProperties>) -> Status {
    watch(call, |recorder, status| {
        let Some((id, properties)) = pool.get().zip(properties.get()).filter(|_| status == SUCCESS) else {
            return Ok(());
        };
        note_pool(id, properties.location, properties.memory);
        let ordinal = properties.location.device().filter(|_| properties.memory != MANAGED);
        let limit = Some(properties.most_bytes).filter(|&bytes| bytes != 0);
        let place = recorder.place(ordinal.map_or(Placement::Device, Placement::Ordinal))?;
        ordinal.and_then(|ordinal| recorder.session.devices.get(ordinal)).inspect(|device| device.add_pool(id, limit));
        recorder.made(Kind::Pool, call.name, place, Key { space: Space::Pool, id }, 0)
    })
}
