//! PyTorch's pinned tensors, of which it tells no profiler.
//!
//! As its CUDA library loads, it registers the allocator, and we replace `allocate` in that one's vtable. What `allocate`
//! returns names the function that will free it, so we put our wrapper there too.

use culeak_report::pools::{Blocks, PYTORCH_PINNED};
use linkme::distributed_slice;

use super::calls;
use crate::guest::{ProcessLock, contain, keep_errno};
use crate::intercept::{Call, Handle, Ptr, hook, hooks};
use crate::ledger::Map;
use crate::loader::unhooked::{EXPECTED, Expected, Loss};
use crate::loader::{HOOK_PREFIXES, lookup, modules, redirect};

#[distributed_slice(HOOK_PREFIXES)]
static PREFIX: &str = "_ZN2at16setHostAllocator";
static POOL: &Blocks = &PYTORCH_PINNED.blocks;
/// The two destructors of `c10::Allocator` come first.
const ALLOCATE_SLOT: usize = 2;

const UNSEEN: Loss = Loss { framework: "PyTorch", consequence: "its pinned tensors show only as segments" };
#[distributed_slice(EXPECTED)]
static EXPORTS: &[Expected] =
    &[Expected { gpu_library: "libc10_cuda.", library: "libtorch_cpu.", hook: "setHostAllocator", loss: UNSEEN }];

/// A deleter is given only its block's context.
static ADDRESSES: ProcessLock<Option<Map<usize, Handle>>> = ProcessLock::new(None);

/// `c10::DataPtr`.
#[repr(C)]
pub struct Allocation {
    address: Handle,
    /// A `std::unique_ptr`: a deleter and its context, in an order that is up to the C++ library.
    owner: [usize; 2],
    device: u64,
}

hooks! {
    fn _ZN2at16setHostAllocatorEN3c1010DeviceTypeEPNS_13HostAllocatorEh(
        device_kind: i8, allocator: Ptr<usize>, priority: u8,
    ) -> () = |call| {
        if let Some(vtable) = allocator.get().filter(|_| device_kind == crate::pools::pytorch::CUDA) {
            keep_errno(|| contain(|| hook_allocator(vtable.wrapping_add(ALLOCATE_SLOT * size_of::<usize>())).ok_or_else(|| UNSEEN.report())));
        }
        (call.forward)()
    };
}

hook!(private allocate(allocator: Handle, bytes: u64) -> Allocation, call, watch(call, allocator, bytes));
hook!(private delete(context: usize) -> (), call, {
    let address = keep_errno(|| contain(|| ADDRESSES.lock().as_mut()?.remove(&context)));
    address.flatten().inspect(|&address| calls::freed(POOL, address));
    (call.forward)()
});

fn hook_allocator(slot: usize) -> Option<()> {
    let modules = lookup::knowing(slot);
    let library = modules.at(slot)?;
    redirect::in_table(library, slot..slot + 1, redirect::word_at(library, slot)?, &allocate::HOOK);
    Some(())
}

fn watch(call: Call<Allocation>, allocator: Handle, bytes: u64) -> Allocation {
    let mut made = (call.forward)();
    // A block whose end would go unseen is better left out.
    if made.address != 0
        && keep_errno(|| contain(|| watch_deleter(&mut made).ok_or_else(|| UNSEEN.report()))) == Some(Ok(()))
    {
        calls::made(POOL, allocator, made.address, bytes);
    }
    made
}

fn watch_deleter(made: &mut Allocation) -> Option<()> {
    let modules = modules::current();
    let is_code = |word: usize| modules.at(word).is_some_and(|module| module.code.contains(&word));
    let (deleter, context) = match &mut made.owner {
        [deleter, context] | [context, deleter] if is_code(*deleter) && !is_code(*context) => (deleter, *context),
        _ => return None,
    };
    let wrapper = delete::HOOK.wrap(*deleter);
    if context == 0 || delete::HOOK.unwrap(wrapper).is_none() {
        return None;
    }
    ADDRESSES.lock().get_or_insert_default().insert(context, made.address);
    *deleter = wrapper;
    Some(())
}
