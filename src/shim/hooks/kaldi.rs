//! The blocks of Kaldi's `CuMemoryAllocator`. Its functions throw when they fail, and then nothing is recorded.

use super::declare::{Call, Ptr, hooks};
use super::{Any, Handle};
use crate::guest::Scope;
use crate::ledger::{Key, Space};
use crate::recorder::{Placement, Visit};

const POOL: &str = "kaldi";

hooks! {
    fn _ZN5kaldi17CuMemoryAllocator6MallocEm(allocator: Any, bytes: u64) -> Handle = |call| allocate(call, &|| bytes);
    fn _ZN5kaldi17CuMemoryAllocator11MallocPitchEmmPm(allocator: Any, width: u64, rows: u64, pitch: Ptr<u64>) -> Handle =
        |call| allocate(call, &|| pitch.get().unwrap_or(width).saturating_mul(rows));
    fn _ZN5kaldi17CuMemoryAllocator4FreeEPv(allocator: Any, address: Handle) -> () = |call| free(call, address);
}

/// One of the three may call another.
fn outermost() -> Option<Visit> {
    Visit::begin().filter(|visit| visit.scope != Scope::Pool)
}

fn allocate(call: Call<Handle>, bytes: &dyn Fn() -> u64) -> Handle {
    let Some(visit) = outermost() else { return (call.forward)() };
    let address = visit.thread.within(Scope::Pool, call.forward);
    if address != 0 {
        visit.record(|recorder| {
            let device = recorder.place(Placement::Device)?.device;
            recorder.block_made(POOL, device, address, bytes())
        });
    }
    address
}

fn free(call: Call<()>, address: Handle) {
    struct PutBackIfThrown(Visit, Option<crate::ledger::Withdrawn>);
    impl Drop for PutBackIfThrown {
        fn drop(&mut self) {
            self.1.take().and_then(|withdrawn| self.0.record(|recorder| recorder.ledger.put_back(&withdrawn)));
        }
    }
    let Some(visit) = outermost() else { return (call.forward)() };
    let withdrawn = visit.record_free(|recorder| {
        let ending = recorder.ending();
        recorder.ledger.withdraw(Key { space: Space::Block, id: address }, ending)
    });
    let mut pending = PutBackIfThrown(visit, withdrawn.flatten());
    visit.thread.within(Scope::Pool, call.forward);
    if let Some(withdrawn) = pending.1.take().filter(|withdrawn| !withdrawn.is_counted()) {
        visit.record(|recorder| recorder.ledger.confirm(&withdrawn));
    }
}
