//! RMM's buffers, and so cuDF's columns.
//!
//! Nearly all of them are a `device_buffer`, whichever resource is under it. What goes to the pool resource by itself, as
//! PyTorch's tensors do when they are put on RMM, is seen there. From 26.08 the names have the version in them, so a later
//! one is not hooked, and shows as segments.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use culeak_report::pools::{Blocks, RMM};
use linkme::distributed_slice;

use super::calls;
use crate::guest::{contain, keep_errno};
use crate::intercept::{Any, Call, Handle, Missing, Ptr, hooks};
use crate::loader::unhooked::{EXPECTED, Expected, Loss};
use crate::loader::{HOOK_PREFIXES, lookup};
use crate::recorder::{InHook, Scope};

#[distributed_slice(HOOK_PREFIXES)]
static PREFIX: &str = "_ZN3rmm";
static POOL: &Blocks = &RMM.blocks;

#[distributed_slice(EXPECTED)]
static EXPORTS: &[Expected] = &[Expected {
    gpu_library: "librmm.",
    library: "librmm.",
    hook: "device_buffer14allocate_async",
    loss: Loss { framework: "RMM", consequence: "its buffers are not seen, and its pool shows only as segments" },
}];

/// A `block` of the pool resource's, of which `N` are returned.
#[repr(C)]
pub struct Pieces<const N: usize>([[u64; 3]; N]);

impl<const N: usize> Missing for Pieces<N> {
    const RESULT: Self = Self([[0; 3]; N]);
}

hooks! {
    fn _ZN3rmm13device_buffer14allocate_asyncEm
        | _ZN3rmm9_RMM_26_813device_buffer14allocate_asyncEm
        | _ZN3rmm10_RMM_26_1013device_buffer14allocate_asyncEm(buffer: Ptr<Handle>, bytes: u64) -> () = |call|
        allocate(call, buffer, bytes);
    fn _ZN3rmm13device_buffer16deallocate_asyncEv
        | _ZN3rmm9_RMM_26_813device_buffer16deallocate_asyncEv
        | _ZN3rmm10_RMM_26_1013device_buffer16deallocate_asyncEv(buffer: Ptr<Handle>) -> () = |call|
        calls::free(call, POOL, buffer.touched().unwrap_or(0));

    fn _ZN3rmm2mr6detail25pool_memory_resource_impl19allocate_from_blockERKNS1_5blockEm
        | _ZN3rmm9_RMM_26_82mr6detail25pool_memory_resource_impl19allocate_from_blockERKNS2_5blockEm
        | _ZN3rmm10_RMM_26_102mr6detail25pool_memory_resource_impl19allocate_from_blockERKNS2_5blockEm(
        resource: Any, block: Any, bytes: u64,
    ) -> Pieces<2> = |call| {
        let pieces = (call.forward)();
        if outermost().is_some() {
            calls::made(POOL, POOL.number.into(), pieces.0[0][0], bytes);
        }
        pieces
    };
    fn _ZN3rmm2mr6detail25pool_memory_resource_impl10free_blockEPvm
        | _ZN3rmm9_RMM_26_82mr6detail25pool_memory_resource_impl10free_blockEPvm
        | _ZN3rmm10_RMM_26_102mr6detail25pool_memory_resource_impl10free_blockEPvm(
        resource: Any, address: Handle, bytes: Any,
    ) -> Pieces<1> = |call| {
        calls::freed(POOL, address);
        (call.forward)()
    };
}

fn outermost() -> Option<InHook> {
    InHook::enter().filter(|in_hook| in_hook.scope != Scope::Pool)
}

/// A buffer begins with its address. A request that fails throws.
fn allocate(call: Call<()>, buffer: Ptr<Handle>, bytes: u64) {
    struct Outcome {
        address: Handle,
        bytes: u64,
    }
    impl Drop for Outcome {
        fn drop(&mut self) {
            calls::made(POOL, POOL.number.into(), self.address, self.bytes);
        }
    }
    let Some(in_hook) = outermost().filter(|_| is_in_librmm(call.real)) else { return (call.forward)() };
    let mut outcome = Outcome { address: 0, bytes };
    in_hook.thread.within(Scope::Pool, call.forward);
    outcome.address = buffer.touched().unwrap_or(0);
}

/// Before 25.08 these functions are in headers. A library may then export one and have inlined the other.
fn is_in_librmm(function: usize) -> bool {
    static KNOWN: AtomicUsize = AtomicUsize::new(0);
    let look = || lookup::knowing(function).at(function).is_some_and(|module| module.title().starts_with(b"librmm."));
    if KNOWN.load(Relaxed) != function && keep_errno(|| contain(look)) == Some(true) {
        KNOWN.store(function, Relaxed);
    }
    KNOWN.load(Relaxed) == function
}
