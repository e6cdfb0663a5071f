//! Plain and pitched device memory.

use crate::api::{Error, Out, Result, api, require};
use crate::arena::{self, ALIGNMENT, Backing, Range};
use crate::config::config;
use crate::context::Context;
use crate::state::state;
use crate::{capture, host};

fn allocate(bytes: u64) -> Result<u64> {
    let context = Context::current()?;
    require(bytes > 0)?;
    capture::forbid()?;
    let memory = context.device.charge(bytes.checked_next_multiple_of(ALIGNMENT).ok_or(Error::OutOfMemory)?)?;
    arena::place(Range { bytes, context: Some(context), backing: Backing::Plain { _memory: memory } })
}

pub fn free(address: u64) -> Result {
    if address == 0 {
        return Ok(());
    }
    arena::remove(address, |backing| !matches!(backing, Backing::Opened | Backing::Reserved))
        .or_else(|_| host::free(address, host::Sort::Managed))
        .or_else(|_| state().graph_memory.free(address))?;
    if let Some(pause) = config().free_pause {
        std::thread::sleep(pause);
    }
    Ok(())
}

api! {
    fn cuMemAlloc_v2 @ 3020 (address: Out<u64>, bytes: u64) {
        address.fill(|| allocate(bytes))
    }

    fn cuMemAllocPitch_v2 @ 3020 (address: Out<u64>, pitch: Out<u64>, width: u64, height: u64, _element: u32) {
        let row = width.checked_next_multiple_of(ALIGNMENT).ok_or(Error::OutOfMemory)?;
        pitch.set(row)?;
        address.fill(|| allocate(row.saturating_mul(height)))
    }

    fn cuMemFree_v2 @ 3020 (address: u64) {
        capture::forbid()?;
        free(address)
    }

    /// No driver has this variant yet, and so no tool knows it. Its last two arguments are on the stack.
    fn cuMemAlloc_v99 @ 99000 (address: Out<u64>, _a: u64, _b: u64, _c: u64, _d: u64, _e: u64, count: u64, bytes: u64) {
        address.fill(|| allocate(count * bytes))
    }

    /// The real driver still exports its 32-bit functions, and refuses them in any context made today.
    fn cuMemAlloc @ 2000 (_address: Out<u32>, _bytes: u32) {
        Err(Error::InvalidContext)
    }

    fn cuMemFree @ 2000 (_address: u32) {
        Err(Error::InvalidContext)
    }

    fn cuMemGetInfo_v2 @ 3020 (free: Out<u64>, total: Out<u64>) {
        state().virtual_memory.forget_closed_descriptors()?;
        free.set_if_wanted(Context::current()?.device.free_bytes());
        total.set_if_wanted(config().capacity);
        Ok(())
    }

    fn cuMemGetAddressRange_v2 @ 3020 (start: Out<u64>, bytes: Out<u64>, address: u64) {
        Context::current()?;
        let range = arena::surrounding(address).or_else(|| host::surrounding(address)).ok_or(Error::NotFound)?;
        start.set_if_wanted(range.0);
        bytes.set_if_wanted(range.1);
        Ok(())
    }
}
