//! PyTorch's cache of pinned host memory.

use super::Pool;

pub static PYTORCH_PINNED: Pool = Pool {
    name: "PyTorch",
    is_allocator: |code| code.function_has(&["CachingHostAllocator"]),
    keeps_own_objects: true,
    way_to_open: "set PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync",
    blocks: None,
};
