//! PyTorch's tensors. Its allocator tells its profiler of each one, under its own lock, whether or not that is on.

use super::Handle;
use super::declare::hooks;
use crate::guest::Scope;
use crate::recorder::Visit;

const POOL: &str = "torch";
const CUDA: i8 = 1;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Device {
    kind: i8,
    index: i8,
}

impl Device {
    /// CPU tensors come this way too, and are no use of CUDA.
    #[inline]
    fn visit(self) -> Option<(Visit, Option<u32>)> {
        (self.kind == CUDA).then(Visit::begin)?.map(|visit| (visit, self.index.try_into().ok()))
    }
}

hooks! {
    fn _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE(
        address: Handle, bytes: i64, allocated: u64, reserved: u64, device: Device,
    ) -> () = |call| {
        let Some((visit, device)) = device.visit() else { return (call.forward)() };
        match u64::try_from(bytes) {
            Ok(0) => None,
            Ok(bytes) => visit.record(|recorder| recorder.block_made(POOL, device, address, bytes)),
            Err(_) => visit.record_free(|recorder| recorder.block_freed(address)),
        };
        visit.thread.within(Scope::Driver, call.forward)
    };
    fn _ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE(bytes: u64, allocated: u64, reserved: u64, device: Device) -> () =
        |call| {
            let Some((visit, device)) = device.visit() else { return (call.forward)() };
            let idle = Some(reserved.saturating_sub(allocated));
            visit.record(|recorder| recorder.block_failed(POOL, device, bytes, idle));
            visit.thread.within(Scope::Driver, call.forward)
        };
}
