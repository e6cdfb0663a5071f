//! The pool and arena resources of RAPIDS' memory manager.

use super::Pool;

pub static RMM: Pool = Pool {
    name: "RMM",
    // Only a name can tell its plain resources from its pools.
    is_allocator: |code| match code.function_has(&["rmm::"]) {
        true => code.function_has(&["pool_memory_resource", "arena"]),
        false => code.module_has(&["/librmm.", "/rmm/pylibrmm/", "/rmm/_lib/"]),
    },
    keeps_own_objects: true,
    way_to_open: "call rmm.reinitialize(pool_allocator=False), or use a cuda_memory_resource",
    blocks: None,
};
