//! Kaldi's `CuMemoryAllocator`. Its blocks can be seen in a shared build.

use super::{Blocks, Pool};

pub static KALDI: Pool = Pool {
    name: "Kaldi",
    is_allocator: |code| code.function_has(&["kaldi::CuMemoryAllocator"]),
    keeps_own_objects: true,
    way_to_open: "build Kaldi with ./configure --shared, or pass --cuda-cache-memory=false",
    blocks: Some(Blocks {
        api: "kaldi",
        number: 2,
        noun: "block",
        may_be_orphaned: false,
        growth_advice: None,
        fragmentation_advice: None,
    }),
};
