//! What the hooks of several pools share. None of these calls is a use of CUDA by itself, so none starts a record.

use culeak_report::pools::Blocks;

use crate::intercept::{Call, Handle};
use crate::ledger::Account;
use crate::recorder::{InHook, Recorder};

/// What XLA's and TensorFlow's `BFCAllocator` rounds a request up to.
const BFC_ALIGNMENT: u64 = 256;

/// An address of 0 is a request that failed. `allocator` tells the pool's instances apart.
pub fn made(pool: &'static Blocks, allocator: Handle, address: Handle, bytes: u64) {
    InHook::enter().filter(|_| bytes != 0).and_then(|in_hook| {
        in_hook.record_if_started(|recorder| match address {
            0 => recorder.block_refused(pool, allocator, bytes),
            _ => recorder.block_cut(pool, allocator, address, bytes),
        })
    });
}

/// Before the real free, after which another thread may be given the address.
#[inline(never)]
pub fn freed(pool: &Blocks, address: Handle) {
    InHook::enter().and_then(|in_hook| in_hook.record_free(|recorder| recorder.block_freed(pool, address)));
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
pub fn compute<T>(call: Call<T>, may_delegate: fn(&Recorder) -> bool) -> T {
    struct UnderWay(InHook, &'static Account);
    impl Drop for UnderWay {
        fn drop(&mut self) {
            self.0.record_free(|recorder| {
                recorder.end_computation(self.1);
                Ok(())
            });
        }
    }
    let begin =
        |recorder: &mut Recorder| may_delegate(recorder).then(|| recorder.begin_computation(call.name)).transpose();
    let _under_way = InHook::enter().and_then(|in_hook| Some(UnderWay(in_hook, in_hook.record_free(begin)??)));
    (call.forward)()
}
