//! TensorFlow's tensors. It has XLA's allocator, and exports its functions.

use culeak_report::pools::{Blocks, TENSORFLOW};
use linkme::distributed_slice;

use super::calls;
use crate::intercept::{Any, Handle, hooks};
use crate::loader::HOOK_PREFIXES;
use crate::loader::unhooked::{EXPECTED, Expected, Loss};

#[distributed_slice(HOOK_PREFIXES)]
static ALLOCATOR: &str = "_ZN3tsl12BFCAllocator1";
#[distributed_slice(HOOK_PREFIXES)]
static EXECUTE: &str = "TFE_Execute";
static POOL: &Blocks = &TENSORFLOW.blocks;

#[distributed_slice(EXPECTED)]
static EXPORTS: &[Expected] = &[Expected {
    gpu_library: "libtensorflow_framework.",
    library: "libtensorflow_framework.",
    hook: "AllocateRaw",
    loss: Loss {
        framework: "TensorFlow",
        consequence: "its tensors are not seen, and its pool shows only as segments",
    },
}];

hooks! {
    fn _ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE(
        allocator: Handle, alignment: Any, bytes: u64, attributes: Any,
    ) -> Handle = |call| calls::allocate_in_bfc(call, POOL, allocator, bytes);
    fn _ZN3tsl12BFCAllocator13DeallocateRawEPv(allocator: Handle, address: Handle) -> () = |call|
        calls::free(call, POOL, address);

    // A `tf.function` runs on the executor's threads, and its first call may be the one that fails.
    fn TFE_Execute(operation: Any, results: Any, count: Any, status: Any) -> () = |call| calls::compute(call);
}
