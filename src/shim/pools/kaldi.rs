//! The blocks of Kaldi's `CuMemoryAllocator`. Its functions throw when they fail, and then nothing is recorded.

use culeak_report::pools::{Blocks, KALDI};
use linkme::distributed_slice;

use crate::intercept::{Any, Call, Handle, Ptr, hooks};
use crate::ledger::Key;
use crate::loader::unhooked::{EXPECTED, Expected, Loss};
use crate::recorder::{InHook, Placement, Scope};

#[distributed_slice(crate::loader::HOOK_PREFIXES)]
static PREFIX: &str = "_ZN5kaldi17CuMemory";
static POOL: &Blocks = &KALDI.blocks;

#[distributed_slice(EXPECTED)]
static EXPORTS: &[Expected] = &[Expected {
    gpu_library: "libkaldi-cudamatrix.",
    library: "libkaldi-cudamatrix.",
    hook: "Allocator6Malloc",
    loss: Loss { framework: "Kaldi", consequence: "its matrices are not seen, and its pool shows only as segments" },
}];

hooks! {
    fn _ZN5kaldi17CuMemoryAllocator6MallocEm(allocator: Any, bytes: u64) -> Handle = |call| allocate(call, &|| bytes);
    fn _ZN5kaldi17CuMemoryAllocator11MallocPitchEmmPm(allocator: Any, width: u64, rows: u64, pitch: Ptr<u64>) -> Handle =
        |call| allocate(call, &|| pitch.touched().unwrap_or(width).saturating_mul(rows));
    fn _ZN5kaldi17CuMemoryAllocator4FreeEPv(allocator: Any, address: Handle) -> () = |call| free(call, address);
}

/// One of the three may call another.
fn outermost() -> Option<InHook> {
    InHook::enter().filter(|in_hook| in_hook.scope != Scope::Pool)
}

fn allocate(call: Call<Handle>, bytes: &dyn Fn() -> u64) -> Handle {
    let Some(in_hook) = outermost() else { return (call.forward)() };
    let address = in_hook.thread.within(Scope::Pool, call.forward);
    if address != 0 {
        in_hook.record(|recorder| {
            let device = recorder.place(Placement::Device)?.device;
            recorder.block_made(POOL, device, address, bytes())
        });
    }
    address
}

fn free(call: Call<()>, address: Handle) {
    struct PutBackIfThrown(InHook, Option<crate::ledger::Withdrawn>);
    impl Drop for PutBackIfThrown {
        fn drop(&mut self) {
            self.1
                .take()
                .and_then(|withdrawn| self.0.record(|recorder| recorder.ledger.resources.put_back(&withdrawn)));
        }
    }
    let Some(in_hook) = outermost() else { return (call.forward)() };
    let withdrawn = in_hook.record_free(|recorder| {
        let ending = recorder.ending();
        recorder.ledger.resources.withdraw(Key::block(POOL, address), ending)
    });
    let mut pending = PutBackIfThrown(in_hook, withdrawn.flatten());
    in_hook.thread.within(Scope::Pool, call.forward);
    if let Some(withdrawn) = pending.1.take().filter(|withdrawn| !withdrawn.is_counted()) {
        in_hook.record(|recorder| recorder.ledger.resources.confirm(&withdrawn));
    }
}
