//! The arrays of JAX, whose GPU plugin has XLA's `BFCAllocator`.
//!
//! The plugin exports only the function that gives out its table of functions, but its file keeps all its symbols. When that
//! function is first called, no allocator exists yet. We find the allocator's vtable, and replace the slots that hold its two
//! functions. The slots are found by their contents, since they move between versions. If either is missing, nothing is
//! changed, and the pool shows as segments.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use culeak_report::pools::{Blocks, XLA};
use linkme::distributed_slice;

use super::calls;
use crate::guest::{contain, keep_errno, on_own_stack};
use crate::intercept::{Any, Handle, hook, hooks};
use crate::loader::unhooked::Loss;
use crate::loader::{HOOK_PREFIXES, lookup, redirect, unexported};
use crate::recorder::may_delegate;

#[distributed_slice(HOOK_PREFIXES)]
static PREFIX: &str = "GetPjrtApi";
static POOL: &Blocks = &XLA.blocks;

/// `tests/host/installed/frameworks.rs` reads these names, and looks for them in real plugins.
const SYMBOLS: [&str; 4] = [
    "_ZTVN3tsl12BFCAllocatorE",
    "_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE",
    "_ZN3tsl12BFCAllocator13DeallocateRawEPv",
    "_ZN4pjrt29PJRT_LoadedExecutable_ExecuteEP34PJRT_LoadedExecutable_Execute_Args",
];
/// Either table has some hundred bytes.
const LARGEST_TABLE: usize = 1 << 16;

const NO_ARRAYS: Loss =
    Loss { framework: "JAX", consequence: "its arrays are not seen, and its pool shows only as segments" };
const NO_LINES: Loss = Loss { framework: "JAX", consequence: "arrays that it makes on its own threads have no line" };

hooks! {
    fn GetPjrtApi() -> Handle = |call| {
        static LATEST: AtomicUsize = AtomicUsize::new(0);
        let table = (call.forward)();
        if LATEST.swap(call.real, Relaxed) != call.real {
            keep_errno(|| contain(|| on_own_stack(|| hook_plugin(call.real, table as usize).map_err(Loss::report))));
        }
        table
    };
}

hook!(private allocate(allocator: Handle, alignment: Any, bytes: u64, attributes: Any) -> Handle, call,
    calls::allocate_in_bfc(call, POOL, allocator, bytes));
hook!(private deallocate(allocator: Handle, address: Handle) -> (), call, calls::free(call, POOL, address));
hook!(private execute(arguments: Any) -> Handle, call, if may_delegate() { calls::compute(call) } else { (call.forward)() });

fn hook_plugin(entrance: usize, table: usize) -> Result<(), Loss> {
    let modules = lookup::knowing(entrance);
    let plugin = modules.at(entrance).ok_or(NO_ARRAYS)?;
    let Some([Some(vtable), Some(allocate), Some(deallocate), execute]) = unexported::find(plugin, SYMBOLS) else {
        return Err(NO_ARRAYS);
    };
    let functions = [(deallocate.start, &deallocate::HOOK), (allocate.start, &allocate::HOOK)];
    let is_in_vtable = |function| vtable.clone().any(|slot| redirect::word_at(plugin, slot) == Some(function));
    if vtable.len() > LARGEST_TABLE || !functions.iter().all(|&(function, _)| is_in_vtable(function)) {
        return Err(NO_ARRAYS);
    }
    for (function, hook) in functions {
        redirect::in_table(plugin, vtable.clone(), function, hook);
    }
    // The table begins with its own size.
    let end = table + redirect::word_at(plugin, table).ok_or(NO_LINES)?.min(LARGEST_TABLE);
    redirect::in_table(plugin, table..end, execute.ok_or(NO_LINES)?.start, &execute::HOOK);
    Ok(())
}
