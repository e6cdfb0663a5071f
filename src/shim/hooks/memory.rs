//! Memory that has an address: device, managed, pinned, stream-ordered, and another process's.

use culeak_record::Kind;

use super::calls::{Request, SUCCESS, allocate, allocate_with, free};
use crate::intercept::{Any, Call, Handle, Ptr, Status, hooks};
use crate::ledger::Space;
use crate::recorder::Placement;

const DEVICE: Request = Request::of(Kind::Device, Space::Address);
const PINNED: Request = Request::of(Kind::Pinned, Space::Address);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct IpcHandle([u8; 64]);

/// `CUDA_EXTERNAL_MEMORY_HANDLE_DESC`, up to its size.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct External {
    source: [u64; 3],
    bytes: u64,
}

hooks! {
    fn cuMemAlloc_v2(address: Ptr<Handle>, bytes: u64) -> Status = |call| allocate(call, DEVICE, address, bytes);
    fn cuMemAllocPitch_v2(address: Ptr<Handle>, pitch: Ptr<u64>, width: u64, height: u64, element: Any) -> Status = |call|
        allocate_with(call, DEVICE, &|_, status| {
            let row = if status == SUCCESS { pitch.get().unwrap_or(width) } else { width };
            (address.get(), Some(row.saturating_mul(height)))
        });
    fn cuMemAllocManaged(address: Ptr<Handle>, bytes: u64, flags: Any) -> Status = |call|
        allocate(call, Request::of(Kind::Managed, Space::Address), address, bytes);
    fn cuMemFree_v2(address: Handle) -> Status = |call| free(call, Space::Address, address);

    fn cuMemAllocAsync | cuMemAllocAsync_ptsz(address: Ptr<Handle>, bytes: u64, stream: Handle) -> Status = |call|
        allocate(call, DEVICE.placed(Placement::Stream(stream)), address, bytes);
    fn cuMemAllocFromPoolAsync | cuMemAllocFromPoolAsync_ptsz(
        address: Ptr<Handle>, bytes: u64, pool: Handle, stream: Handle,
    ) -> Status = |call| allocate(call, DEVICE.placed(Placement::Stream(stream)), address, bytes);
    fn cuMemFreeAsync | cuMemFreeAsync_ptsz(address: Handle, stream: Handle) -> Status = |call|
        free(call, Space::Address, address);

    fn cuMemAllocHost_v2(address: Ptr<Handle>, bytes: u64) -> Status = |call| allocate(call, PINNED, address, bytes);
    fn cuMemHostAlloc(address: Ptr<Handle>, bytes: u64, flags: Any) -> Status = |call|
        allocate(call, PINNED, address, bytes);
    fn cuMemFreeHost(address: Handle) -> Status = |call| free(call, Space::Address, address);
    fn cuMemHostRegister | cuMemHostRegister_v2(address: Handle, bytes: u64, flags: Any) -> Status = |call|
        allocate_with(call, Request::of(Kind::Pinned, Space::Registered), &|_, _| (Some(address), Some(bytes)));
    fn cuMemHostUnregister(address: Handle) -> Status = |call| free(call, Space::Registered, address);

    fn cuIpcOpenMemHandle | cuIpcOpenMemHandle_v2(address: Ptr<Handle>, handle: IpcHandle, flags: Any) -> Status = |call|
        import(call, address);
    fn cuIpcCloseMemHandle(address: Handle) -> Status = |call| free(call, Space::Address, address);
    fn cuMemPoolImportPointer(address: Ptr<Handle>, pool: Handle, shared: Any) -> Status = |call| import(call, address);
    fn cuImportExternalMemory(memory: Ptr<Handle>, external: Ptr<External>) -> Status = |call|
        allocate_with(call, Request::of(Kind::Imported, Space::Imported), &|_, _| {
            (memory.get(), external.get().map(|external| external.bytes))
        });
    fn cuDestroyExternalMemory(memory: Handle) -> Status = |call| free(call, Space::Imported, memory);
}

fn import(call: Call<Status>, address: Ptr<Handle>) -> Status {
    allocate_with(call, Request::of(Kind::Imported, Space::Address), &|recorder, status| {
        let address = address.get().filter(|_| status == SUCCESS);
        (address, address.and_then(|address| recorder.local.driver.allocation_bytes(address)))
    })
}
