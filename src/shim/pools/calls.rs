//! What the hooks of several pools share. None of these calls is a use of CUDA by itself, so none starts a record.

use culeak_report::pools::Blocks;

use crate::intercept::{Call, Handle};
use crate::ledger::Account;
use crate::recorder::{InHook, Recorder, routine};
use crate::stack::Registers;

/// What XLA's and TensorFlow's `BFCAllocator` rounds a request up to.
const BFC_ALIGNMENT: u64 = 256;

/// An address of 0 is a request that failed. `allocator` tells the pool's instances apart.
#[inline(never)]
pub fn made(pool: &'static Blocks, allocator: Handle, address: Handle, bytes: u64) {
    let start = Registers::here();
    if bytes == 0 || address != 0 && routine::try_block_cut(start, pool, allocator, address, bytes) {
        return;
    }
    InHook::enter().and_then(|in_hook| {
        in_hook.record_if_started(|recorder| match address {
            0 => recorder.block_refused(pool, allocator, bytes),
            _ => recorder.block_cut(start, pool, allocator, address, bytes),
        })
    });
}

/// Before the real free, after which another thread may be given the address.
#[inline]
pub fn freed(pool: &Blocks, address: Handle) {
    #[inline(never)]
    fn record(pool: &Blocks, address: Handle) {
        InHook::enter().and_then(|in_hook| in_hook.record_free(|recorder| recorder.block_freed(pool, address)));
    }
    if !routine::try_block_freed(pool, address) {
        record(pool, address);
    }
}

pub fn allocate_in_bfc(call: Call<Handle>, pool: &'static Blocks, allocator: Handle, bytes: u64) -> Handle {
    let address = (call.forward)();
    made(pool, allocator, address, bytes.checked_next_multiple_of(BFC_ALIGNMENT).unwrap_or(bytes));
    address
}

pub fn free(call: Call<()>, pool: &Blocks, address: Handle) {
    freed(pool, address);
    (call.forward)();
}

/// For a call that may wait while the framework's own threads allocate for it.
pub fn compute<T>(call: Call<T>) -> T {
    struct UnderWay(&'static Account);
    impl Drop for UnderWay {
        fn drop(&mut self) {
            let end = |recorder: &mut Recorder| {
                recorder.end_computation(self.0);
                Ok(())
            };
            if !routine::try_end_computation(self.0) {
                InHook::enter_unchecked().and_then(|in_hook| in_hook.record_free(end));
            }
        }
    }
    let start = Registers::here();
    let begin = || InHook::enter()?.record_free(|recorder| recorder.begin_computation(start, call.name));
    let _under_way = routine::try_begin_computation(start, call.name).or_else(begin).map(UnderWay);
    (call.forward)()
}
