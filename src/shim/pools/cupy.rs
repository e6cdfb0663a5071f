//! CuPy's arrays. Its pool is Cython with no symbol to hook, so the Python package hears of them and calls these.

use std::ffi::c_int;

use culeak_report::pools::{Blocks, CUPY};

use crate::recorder::InHook;

static POOL: &Blocks = CUPY.blocks.as_ref().unwrap();

/// An address of 0 is a request that failed.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_cupy_made(device: c_int, bytes: u64, address: u64) {
    let device = device.try_into().ok();
    InHook::enter().filter(|_| bytes != 0).and_then(|in_hook| {
        in_hook.record(|recorder| match address {
            0 => recorder.block_failed(POOL, device, bytes, None),
            _ => recorder.block_made(POOL, device, address, bytes),
        })
    });
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn culeak_py_cupy_freed(address: u64) {
    InHook::enter().and_then(|in_hook| in_hook.record_free(|recorder| recorder.block_freed(POOL, address)));
}
