//! PyTorch's tensors. Its allocator tells its profiler of each one, under its own lock, whether or not that is on.

use culeak_report::pools::{Blocks, PYTORCH};
use linkme::distributed_slice;

use super::calls;
use crate::guest::{contain, keep_errno, on_own_stack, stop};
use crate::intercept::{Call, Handle, hook, hooks};
use crate::loader::unhooked::{EXPECTED, Expected, Loss};
use crate::loader::{Modules, redirect, unexported};
use crate::recorder::{FRACTIONS, InHook, Scope, routine};
use crate::stack::Registers;

#[distributed_slice(crate::loader::HOOK_PREFIXES)]
static PREFIX: &str = "_ZN3c1027report";
static POOL: &Blocks = &PYTORCH.blocks;
pub const CUDA: i8 = 1;

#[distributed_slice(EXPECTED)]
static EXPORTS: &[Expected] = &[
    Expected {
        gpu_library: "libc10_cuda.",
        library: "libc10.",
        hook: "reportMemoryUsage",
        loss: Loss {
            framework: "PyTorch",
            consequence: "its tensors are not seen, and its pool shows only as segments",
        },
    },
    Expected {
        gpu_library: "libc10_cuda.",
        library: "libc10.",
        hook: "reportOutOfMemory",
        loss: Loss {
            framework: "PyTorch",
            consequence: "a tensor that does not fit shows only as a segment that failed",
        },
    },
];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Device {
    kind: i8,
    index: i8,
}

impl Device {
    #[inline]
    fn ordinal(self) -> Option<u32> {
        self.index.try_into().ok()
    }
}

const SYMBOLS: [&str; 3] = [
    "_ZTVN3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocatorE",
    "_ZN3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocator17setMemoryFractionEda",
    // As in PyTorch 2.0, where a device is an `int`.
    "_ZN3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocator17setMemoryFractionEdi",
];

hook!(private set_memory_fraction(allocator: Handle, fraction: f64, device: i8) -> (), call, {
    (call.forward)();
    keep_errno(|| contain(|| FRACTIONS.lock().get_or_insert_default().insert((POOL.number, device as u32), fraction)));
});

/// Hears of `set_per_process_memory_fraction`, which is a virtual function that the library does not export.
/// `caller` is in a module that is being loaded, which may be any.
pub fn watch_limit(modules: &Modules, caller: usize) {
    let Some(library) = modules.at(caller).filter(|module| module.title() == b"libc10_cuda.so") else { return };
    on_own_stack(|| match unexported::find(library, SYMBOLS) {
        Some([Some(vtable), Some(function), _] | [Some(vtable), _, Some(function)]) => {
            redirect::in_table(library, vtable, function.start, &set_memory_fraction::HOOK)
        }
        _ => Loss { framework: "PyTorch", consequence: "a limit on its memory is taken from the size of its pool" }
            .report(),
    });
}

// CPU tensors come this way too, and are no use of CUDA. The second name of each is that of PyTorch 1.13, whose sizes are signed.
hooks! {
    fn _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE | _ZN3c1027reportMemoryUsageToProfilerEPvlllNS_6DeviceE(
        address: Handle, bytes: i64, allocated: u64, reserved: u64, device: Device,
    ) -> (), unless (device.kind != CUDA || bytes == 0 || stop::has_stopped()) = |call| {
        if bytes < 0 {
            calls::freed(POOL, address);
            // If it comes here again, past another interposer, there is nothing left to free.
            return (call.forward)();
        }
        let (start, bytes) = (Registers::here(), bytes as u64);
        if !HOOK.may_be_reached_twice() && routine::try_block_made(start, POOL, device.ordinal(), address, bytes) {
            return (call.forward)();
        }
        made(call, &start, device, address, bytes)
    };
    fn _ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE | _ZN3c1027reportOutOfMemoryToProfilerElllNS_6DeviceE(
        bytes: u64, allocated: u64, reserved: u64, device: Device,
    ) -> (), unless (device.kind != CUDA) =
        |call| {
            let Some(in_hook) = InHook::enter() else { return (call.forward)() };
            let idle = Some(reserved.saturating_sub(allocated));
            in_hook.record(|recorder| recorder.block_failed(POOL, device.ordinal(), bytes, idle));
            in_hook.thread.within(Scope::Driver, call.forward)
        };
}

/// The reference keeps the frame that `start` is in from being given up by a tail call.
#[inline(never)]
fn made(call: Call<()>, start: &Registers, device: Device, address: Handle, bytes: u64) {
    let Some(in_hook) = InHook::enter() else { return (call.forward)() };
    in_hook.record(|recorder| {
        recorder.block_made_from(*std::hint::black_box(start), POOL, device.ordinal(), address, bytes)
    });
    in_hook.thread.within(Scope::Driver, call.forward)
}
