//! PyTorch's caching allocator.

use super::{Blocks, Pool};

pub static PYTORCH: Pool = Pool {
    name: "PyTorch",
    is_allocator: |code| code.module_has(&["/libc10_cuda."]) || code.function_has(&["c10::cuda::CUDACachingAllocator"]),
    keeps_own_objects: true,
    way_to_open: "set PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync",
    blocks: Some(Blocks {
        api: "torch",
        number: 1,
        noun: "tensor",
        may_be_orphaned: false,
        growth_advice: Some("a kept loss or output also keeps its autograd graph: use .detach() or .item()"),
        fragmentation_advice: Some(
            "set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, so that idle parts can be given back",
        ),
    }),
};
