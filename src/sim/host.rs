//! Managed, pinned and registered memory, which the program can really read and write.

use crate::api::{Error, Out, Result, api, require};
use crate::capture;
use crate::context::Context;
use crate::state::state;

/// What the machine has to pin or to page.
const MOST_BYTES: u64 = 1 << 38;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Managed,
    Pinned,
    Registered,
}

pub struct HostMemory {
    address: u64,
    bytes: u64,
    sort: Sort,
    pub context: Context,
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        if self.sort != Sort::Registered {
            // SAFETY: `allocate` mapped this range, and the program has given it up.
            unsafe { libc::munmap(self.address as *mut _, self.bytes as usize) };
        }
    }
}

fn allocate(bytes: u64, sort: Sort) -> Result<u64> {
    let context = Context::current()?;
    require(bytes > 0)?;
    capture::forbid()?;
    if bytes > MOST_BYTES {
        return Err(Error::OutOfMemory);
    }
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping disturbs nothing.
    let mapped =
        unsafe { libc::mmap(std::ptr::null_mut(), bytes as usize, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    if mapped == libc::MAP_FAILED {
        return Err(Error::OutOfMemory);
    }
    let address = mapped as u64;
    state().host.insert(address, HostMemory { address, bytes, sort, context });
    Ok(address)
}

pub fn free(address: u64, sort: Sort) -> Result {
    let host = &mut state().host;
    require(host.get(&address).is_some_and(|memory| memory.sort == sort))?;
    host.remove(&address);
    Ok(())
}

/// The start and size of the memory that holds `address`.
pub fn surrounding(address: u64) -> Option<(u64, u64)> {
    let state = state();
    let (&start, memory) = state.host.range(..=address).next_back()?;
    (address - start < memory.bytes).then_some((start, memory.bytes))
}

api! {
    fn cuMemAllocManaged @ 6000 (address: Out<u64>, bytes: u64, _flags: u32) {
        address.fill(|| allocate(bytes, Sort::Managed))
    }

    fn cuMemAllocHost_v2 @ 3020 (address: Out<u64>, bytes: u64) {
        address.fill(|| allocate(bytes, Sort::Pinned))
    }

    fn cuMemHostAlloc @ 2020 (address: Out<u64>, bytes: u64, _flags: u32) {
        address.fill(|| allocate(bytes, Sort::Pinned))
    }

    fn cuMemFreeHost @ 2000 (address: u64) {
        if address == 0 { Ok(()) } else { free(address, Sort::Pinned) }
    }

    fn cuMemHostRegister @ 4000 | cuMemHostRegister_v2 @ 6050 (address: u64, bytes: u64, _flags: u32) {
        let context = Context::current()?;
        require(address != 0 && bytes > 0)?;
        if surrounding(address).is_some() {
            return Err(Error::AlreadyRegistered);
        }
        state().host.insert(address, HostMemory { address, bytes, sort: Sort::Registered, context });
        Ok(())
    }

    fn cuMemHostUnregister @ 4000 (address: u64) {
        free(address, Sort::Registered).map_err(|_| Error::NotRegistered)
    }
}
