//! NCCL's communicators and memory. Inside a group, a communicator is made only when the group ends.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::driver::Resource;
use crate::handles::Library;
use crate::{Result, library, lock};

const NCCL: Library = Library { handle_bytes: 32 << 20, no_memory: 1, invalid: 4 };

static MEMORY: Mutex<BTreeMap<u64, Resource>> = Mutex::new(BTreeMap::new());

thread_local!(static GROUP: RefCell<Option<Vec<&'static mut usize>>> = const { RefCell::new(None) });

#[repr(C)]
struct UniqueId([u8; 128]);

/// Where a communicator is to be written. The caller keeps it until its group ends.
type Out = Option<&'static mut usize>;

fn create(out: Out) -> Result {
    let out = out.ok_or(NCCL.invalid)?;
    *out = 0;
    GROUP.with_borrow_mut(|group| {
        let Some(waiting) = group else { return NCCL.create(Some(out)) };
        waiting.push(out);
        Ok(())
    })
}

library! {
    fn ncclCommInitRank | ncclCommInitRankConfig(out: Out, _ranks: i32, _id: UniqueId, _rank: i32) { create(out) }
    fn ncclCommSplit(_parent: usize, _colour: i32, _key: i32, out: Out) { create(out) }
    fn ncclCommShrink(_parent: usize, _excluded: usize, _count: i32, out: Out) { create(out) }
    fn ncclCommGrow(_parent: usize, _ranks: i32, _id: usize, _rank: i32, out: Out) { create(out) }
    fn ncclCommDestroy | ncclCommAbort(handle: usize) { NCCL.destroy(handle) }

    fn ncclCommSuspend(handle: usize) { NCCL.replace_memory(handle, 1 << 20) }
    fn ncclCommResume(handle: usize) { NCCL.replace_memory(handle, NCCL.handle_bytes) }

    fn ncclAllReduce() { Ok(()) }

    fn ncclGetUniqueId(out: Option<&mut UniqueId>) {
        out.map(|id| id.0.fill(1)).ok_or(NCCL.invalid)
    }

    fn ncclGroupStart() {
        GROUP.replace(Some(Vec::new())).is_none().then_some(()).ok_or(NCCL.invalid)
    }

    fn ncclGroupEnd() {
        GROUP.take().ok_or(NCCL.invalid)?.into_iter().try_for_each(|out| NCCL.create(Some(out)))
    }

    fn ncclMemAlloc(address: Option<&mut u64>, bytes: u64) {
        let memory = Resource::memory(bytes).map_err(|status| NCCL.translate(status))?;
        *address.ok_or(NCCL.invalid)? = memory.id();
        lock(&MEMORY).insert(memory.id(), memory);
        Ok(())
    }

    fn ncclMemFree(address: u64) {
        lock(&MEMORY).remove(&address).map(drop).ok_or(NCCL.invalid)
    }
}
