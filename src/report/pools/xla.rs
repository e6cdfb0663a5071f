//! XLA's allocator, which JAX uses.

use super::Pool;

pub static XLA: Pool = Pool {
    name: "XLA",
    is_allocator: |code| {
        code.module_has(&["xla_cuda", "/xla_extension.", "/libjax_common.", "pjrt_"])
            || code.function_has(&["BFCAllocator"])
    },
    keeps_own_objects: true,
    way_to_open: "set XLA_PYTHON_CLIENT_ALLOCATOR=platform",
    blocks: None,
};
