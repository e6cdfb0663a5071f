//! XLA's allocator, which JAX uses.

use super::{Blocks, Pool};

pub static XLA: Pool = Pool {
    name: "XLA",
    modules: &["xla_cuda", "/xla_extension.", "/libjax_common.", "pjrt_"],
    allocator: &["BFCAllocator"],
    keeps_own_objects: true,
    way_to_open: "set XLA_PYTHON_CLIENT_ALLOCATOR=platform",
    blocks: Blocks {
        api: "xla",
        number: 7,
        noun: "array",
        reserves_ahead: true,
        growth_advice: Some("keep float(x) or jax.device_get(x) in place of an array"),
        idle_advice: Some("lower XLA_CLIENT_MEM_FRACTION, which is three quarters of the device unless it is set"),
        limit_setting: Some("XLA_CLIENT_MEM_FRACTION"),
        ..Blocks::PLAIN
    },
};
