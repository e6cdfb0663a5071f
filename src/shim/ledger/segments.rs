//! Finds the memory that a pool has cut a block from, for pools that tell only a block's address.
//!
//! That segment says which device the block is on, or that it is pinned. It may itself be a block of another pool's:
//!
//! ```text
//!  the driver's   [ RMM's segment                              ]
//!  RMM's          [ CuPy's segment        ][ a buffer ]
//!  CuPy's         [ an array ][ an array ]
//! ```
//!
//! The live table knows only where things start. A pool's first block mostly starts where its segment does, and otherwise
//! the whole table is searched. Either way the answer is kept for the segment's other blocks.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use culeak_record::Kind;
use culeak_report::pools::Blocks;

use super::live::LiveResource;
use super::{Account, Key, Map, Mappings, Resources, Space};
use crate::guest::Lock;

/// A pool's number is a bit of one word.
pub const MOST_POOLS: u8 = 64;
/// Those that have been freed are forgotten only when their addresses come again.
const MOST_KNOWN: usize = 1 << 16;
/// Blocks may be in memory that CUDA knows nothing of. After a search in vain, so many are let go without one.
const MISSES_PER_SEARCH: u64 = 1 << 12;

pub struct Segments {
    resources: &'static Resources,
    known: Lock<Known>,
    pools: AtomicU64,
    has_new_memory: AtomicBool,
}

#[derive(Default)]
struct Known {
    /// By pool and start.
    extents: BTreeMap<(u8, u64), Extent>,
    /// Where each allocator's latest block was.
    homes: Map<u64, Home>,
    misses_to_pass: u64,
}

#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    bytes: u64,
    resource: LiveResource,
}

/// Where a block is.
#[derive(Clone, Copy)]
pub struct Home {
    pub kind: Kind,
    pub device: Option<u32>,
}

/// Where an allocator's latest block was, for a thread to keep. It holds until any segment ends.
#[derive(Clone, Copy)]
pub struct KnownSegment {
    pub account: &'static Account,
    pool: u8,
    allocator: u64,
    extent: Extent,
    ended_segments: u64,
}

impl Home {
    #[inline]
    pub fn of(segment: &Account) -> Self {
        let kind = if segment.operation.kind.is_pinned() { Kind::PinnedBlock } else { Kind::Block };
        Self { kind, device: segment.operation.device }
    }
}

impl Extent {
    fn of(resource: LiveResource) -> Self {
        Self { start: resource.key().address(), bytes: resource.bytes(), resource }
    }

    #[inline]
    fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }

    /// Least for the one that was cut from all the others.
    fn depth(&self) -> impl Ord + use<> {
        (self.bytes, std::cmp::Reverse(self.resource.born))
    }
}

impl Segments {
    pub(super) fn new(resources: &'static Resources) -> Self {
        Self { resources, known: Lock::default(), pools: AtomicU64::new(0), has_new_memory: AtomicBool::new(false) }
    }

    #[inline]
    pub fn note_new_memory(&self) {
        if !self.has_new_memory.load(Relaxed) {
            self.has_new_memory.store(true, Relaxed);
        }
    }

    /// Before a pool's first block.
    pub fn note_pool(&self, pool: &Blocks) {
        if self.pools.load(Relaxed) >> pool.number & 1 == 0 {
            self.pools.fetch_or(1 << pool.number, Relaxed);
            self.note_new_memory();
        }
    }

    /// The key that a block at this address would have, in each pool that has had blocks.
    pub fn block_keys(&self, address: u64) -> impl Iterator<Item = Key> + use<> {
        let rest = std::iter::successors(Some(self.pools.load(Relaxed)), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|&bits| bits != 0).map(move |bits| Key::block_of(bits.trailing_zeros() as u8, address))
    }

    /// The innermost memory, other than the pool's own block, that starts at this address.
    pub fn starting_at(&self, pool: &Blocks, address: u64) -> Option<&'static Account> {
        self.resources.account_of(&self.extent_starting_at(pool, address)?.resource).ok()
    }

    /// `allocator` tells the pool's instances apart, for [`Self::home_of`].
    pub fn around(
        &self,
        pool: &Blocks,
        allocator: u64,
        address: u64,
        mappings: &Lock<Mappings>,
    ) -> Option<KnownSegment> {
        let (ended_segments, mut known) = (self.resources.ended_segments.load(Relaxed), self.known.lock());
        let extent = self.remembered(&mut known, pool, address).or_else(|| {
            let found =
                self.extent_starting_at(pool, address).or_else(|| self.search(&mut known, pool, address, mappings))?;
            if known.extents.len() == MOST_KNOWN {
                known.extents.clear();
            }
            known.extents.insert((pool.number, found.start), found);
            Some(found)
        })?;
        let account = self.resources.account_of(&extent.resource).ok()?;
        known.homes.insert(allocator, Home::of(account));
        Some(KnownSegment { account, pool: pool.number, allocator, extent, ended_segments })
    }

    /// The block's home, if [`Self::around`] would give the same segment again.
    #[inline]
    pub fn home_in(&self, segment: &KnownSegment, pool: &Blocks, allocator: u64, address: u64) -> Option<Home> {
        let is_same = (segment.pool, segment.allocator) == (pool.number, allocator)
            && segment.extent.holds(address)
            && segment.ended_segments == self.resources.ended_segments.load(Relaxed)
            // The journal does not tell of a block that was another pool's segment.
            && !segment.account.operation.kind.is_block();
        is_same.then(|| Home::of(segment.account))
    }

    pub fn home_of(&self, allocator: u64) -> Option<Home> {
        self.known.lock().homes.get(&allocator).copied()
    }

    fn remembered(&self, known: &mut Known, pool: &Blocks, address: u64) -> Option<Extent> {
        loop {
            let (&key, &extent) = known.extents.range((pool.number, 0)..=(pool.number, address)).next_back()?;
            let now = self.resources.find(extent.resource.key()).map(|(now, _)| (now.born, now.bytes()));
            if now == Some((extent.resource.born, extent.resource.bytes())) {
                return Some(extent).filter(|extent| extent.holds(address));
            }
            known.extents.remove(&key);
        }
    }

    fn extent_starting_at(&self, pool: &Blocks, address: u64) -> Option<Extent> {
        let others = self.block_keys(address).filter(|&key| key != Key::block(pool, address));
        let keys = others.chain([Space::Address, Space::Registered].map(|space| Key { space, id: address }));
        keys.filter_map(|key| Some(Extent::of(self.resources.find(key)?.0))).min_by_key(Extent::depth)
    }

    #[cold]
    fn search(&self, known: &mut Known, pool: &Blocks, address: u64, mappings: &Lock<Mappings>) -> Option<Extent> {
        if !self.has_new_memory.swap(false, Relaxed) && known.misses_to_pass > 0 {
            known.misses_to_pass -= 1;
            return None;
        }
        let is_around = |entry: &LiveResource| {
            let key = entry.key();
            matches!(key.space, Space::Address | Space::Registered | Space::Block)
                && key != Key::block(pool, key.address())
                && Extent::of(*entry).holds(address)
        };
        let mapped = mappings.lock().mapping_at(address);
        let mapped =
            mapped.and_then(|(start, bytes, key)| Some(Extent { start, bytes, resource: self.resources.find(key)?.0 }));
        let found =
            self.resources.live.select(is_around).into_iter().map(Extent::of).chain(mapped).min_by_key(Extent::depth);
        if found.is_none() {
            known.misses_to_pass = MISSES_PER_SEARCH;
        }
        found
    }
}
