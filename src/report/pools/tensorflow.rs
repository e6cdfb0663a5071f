//! TensorFlow's GPU allocator.

use super::Pool;

pub static TENSORFLOW: Pool = Pool {
    name: "TensorFlow",
    is_allocator: |code| code.module_has(&["/libtensorflow", "/_pywrap_tensorflow"]),
    keeps_own_objects: true,
    way_to_open: "set TF_GPU_ALLOCATOR=cuda_malloc_async",
    blocks: None,
};
