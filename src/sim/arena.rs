//! The device's address space. Nothing lies behind these addresses.
//!
//! Each lane of threads has an arena of its own, and an address says which arena it is from.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use crate::api::{Error, Result, require};
use crate::budget::{self, Charge, LANES, Padded};
use crate::config::config;
use crate::context::Context;
use crate::pool::Share;

const FIRST_ADDRESS: u64 = 0x1000_0000_0000;
const ARENA_BITS: usize = 41;
pub const ALIGNMENT: u64 = 512;

pub enum Backing {
    Plain {
        _memory: Charge,
    },
    Pooled {
        _memory: Share,
    },
    /// Another API's memory, which `cuMemFree` unmaps.
    External,
    /// Another process's memory.
    Opened,
    /// Addresses for `cuMemMap`.
    Reserved,
}

pub struct Range {
    pub bytes: u64,
    /// The range ends with this context.
    pub context: Option<Context>,
    pub backing: Backing,
}

pub struct Arena {
    used: u64,
    live: BTreeMap<u64, Range>,
    /// Freed addresses by the power of two of their size, the latest last.
    freed: [Vec<u64>; ARENA_BITS],
}

static ARENAS: [Padded<Mutex<Arena>>; LANES] =
    [const { Padded(Mutex::new(Arena { used: 0, live: BTreeMap::new(), freed: [const { Vec::new() }; ARENA_BITS] })) };
        LANES];

fn lock(index: usize) -> MutexGuard<'static, Arena> {
    ARENAS[index].0.lock().expect("a panic ends the process")
}

pub fn each() -> impl Iterator<Item = MutexGuard<'static, Arena>> {
    (0..LANES).map(lock)
}

fn arena_of(address: u64) -> Result<MutexGuard<'static, Arena>> {
    let index = (address.wrapping_sub(FIRST_ADDRESS) >> ARENA_BITS) as usize;
    require(index < LANES).map(|()| lock(index))
}

fn size_class(bytes: u64) -> usize {
    (bytes.max(ALIGNMENT) - 1).ilog2() as usize + 1
}

pub fn place(range: Range) -> Result<u64> {
    let index = if config().free_pause.is_some() { 0 } else { budget::lane() };
    let (mut arena, class) = (lock(index), size_class(range.bytes));
    let address = match arena.freed.get_mut(class).ok_or(Error::OutOfMemory)?.pop() {
        Some(address) => address,
        None => {
            let start = arena.used.next_multiple_of(1 << class);
            arena.used = Some(start + (1 << class)).filter(|&end| end <= 1 << ARENA_BITS).ok_or(Error::OutOfMemory)?;
            FIRST_ADDRESS + ((index as u64) << ARENA_BITS) + start
        }
    };
    arena.live.insert(address, range);
    Ok(address)
}

/// Frees the range that starts at `address`, if it is of a sort that the calling function `frees`.
pub fn remove(address: u64, frees: impl FnOnce(&Backing) -> bool) -> Result {
    let mut arena = arena_of(address)?;
    let range = arena.live.get(&address).filter(|range| frees(&range.backing)).ok_or(Error::InvalidValue)?;
    let class = size_class(range.bytes);
    arena.live.remove(&address);
    arena.freed[class].push(address);
    Ok(())
}

/// The start and size of the range that holds `address`.
pub fn surrounding(address: u64) -> Option<(u64, u64)> {
    let arena = arena_of(address).ok()?;
    let (&start, range) = arena.live.range(..=address).next_back()?;
    (address - start < range.bytes).then_some((start, range.bytes))
}

impl Arena {
    pub fn free_all_of(&mut self, context: Context) {
        for (address, range) in self.live.extract_if(.., |_, range| range.context == Some(context)) {
            self.freed[size_class(range.bytes)].push(address);
        }
    }
}
