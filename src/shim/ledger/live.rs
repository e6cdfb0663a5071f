//! The table from an address or a handle to what is alive there. It stays in private memory.

use culeak_record::SiteId;
use culeak_report::pools::Blocks;
use hashbrown::HashTable;
use hashbrown::hash_table::{Entry, OccupiedEntry, VacantEntry};

use crate::guest::{Guard, Lock, boxed_array, mix};

/// More would spare threads some waiting, and spread one thread's few hundred addresses over too many cache lines.
const SHARDS: usize = 64;
const DEPARTED_IN_A_SHARD: usize = 64;
/// A pool has a lock of its own, so spreading its blocks would gain nothing and cost a cache miss for each.
const SHARD_OF_BLOCKS: usize = 0;
/// No address has more. A block's key has its pool's number above them.
const ADDRESS_BITS: u32 = 56;

/// A range of numbers within which the driver or a library never has two live things alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::FromRepr)]
#[repr(u8)]
pub enum Space {
    Address,
    Registered,
    /// Apart from addresses, because a pool's first block has its segment's.
    Block,
    /// What `cuMemCreate` makes, under a number of ours.
    Backing,
    Array,
    Imported,
    /// Contexts and their costs, under numbers of ours.
    Numbered,
    Plan,
    Handle,
    Module,
    Graph,
    Stream,
    Event,
    Texture,
    Surface,
    Pool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub space: Space,
    pub id: u64,
}

impl Key {
    /// One pool can be built on another, and then their blocks share addresses.
    #[inline]
    pub fn block(pool: &Blocks, address: u64) -> Self {
        Self::block_of(pool.number, address)
    }

    #[inline]
    pub(super) fn block_of(pool: u8, address: u64) -> Self {
        Self { space: Space::Block, id: u64::from(pool) << ADDRESS_BITS | address }
    }

    /// The address or handle as the program knows it.
    pub fn address(self) -> u64 {
        if self.space == Space::Block { self.id % (1 << ADDRESS_BITS) } else { self.id }
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.space as u8, self.id)
    }
}

/// Names a context among the live ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ContextId(pub(super) u8);

impl ContextId {
    /// For what outlives contexts.
    pub const NONE: Self = Self(0);
    pub(super) const ENDED: Self = Self(u8::MAX);
}

/// Packed into three words, since there may be millions.
#[derive(Clone, Copy, Debug)]
pub struct LiveResource {
    id: u64,
    pub(super) account: u32,
    /// The low bits of the moment at which it was made.
    pub born: u32,
    /// The bytes, then a byte each for the space and the context. As narrow fields they would stall each copy.
    rest: u64,
}

impl LiveResource {
    const SPACE_SHIFT: u32 = 48;
    const CONTEXT_SHIFT: u32 = 56;

    #[inline]
    pub(super) fn new(key: Key, bytes: u64, account: u32, born: u64, context: ContextId) -> Self {
        let tags = (key.space as u64) << Self::SPACE_SHIFT | u64::from(context.0) << Self::CONTEXT_SHIFT;
        Self { id: key.id, account, born: born as u32, rest: tags | (bytes % (1 << Self::SPACE_SHIFT)) }
    }

    #[inline]
    pub fn key(&self) -> Key {
        Key { space: Space::from_repr((self.rest >> Self::SPACE_SHIFT) as u8).unwrap_or(Space::Address), id: self.id }
    }

    #[inline]
    fn has(&self, key: Key) -> bool {
        self.id == key.id && (self.rest >> Self::SPACE_SHIFT) as u8 == key.space as u8
    }

    #[inline]
    pub fn bytes(&self) -> u64 {
        self.rest % (1 << Self::SPACE_SHIFT)
    }

    #[inline]
    pub fn context(&self) -> ContextId {
        ContextId((self.rest >> Self::CONTEXT_SHIFT) as u8)
    }

    /// One that is older than 32 bits can count seems younger than it is.
    #[inline]
    pub(super) fn age_at(&self, moment: u64) -> u32 {
        (moment as u32).wrapping_sub(self.born)
    }

    pub(super) fn with_bytes(self, bytes: u64) -> Self {
        Self::new(self.key(), bytes, self.account, self.born.into(), self.context())
    }

    pub(super) fn reclaimed(self) -> Self {
        Self::new(self.key(), self.bytes(), self.account, self.born.into(), ContextId::ENDED)
    }

    /// For a block, which belongs to no context.
    pub(super) fn regained(self) -> Self {
        Self::new(self.key(), self.bytes(), self.account, self.born.into(), ContextId::NONE)
    }

    #[inline]
    pub fn is_reclaimed(&self) -> bool {
        self.context() == ContextId::ENDED
    }
}

/// What was last at an address, to explain a second free.
#[derive(Clone, Copy, Default)]
pub(super) struct Departed {
    id: u64,
    pub account: u32,
    /// The site of the free, plus one.
    freed_at: u32,
}

impl Departed {
    pub fn freed_at(&self) -> Option<SiteId> {
        self.freed_at.checked_sub(1).map(SiteId)
    }
}

pub(super) struct Shard {
    entries: HashTable<LiveResource>,
    departed: Box<[Departed; DEPARTED_IN_A_SHARD]>,
}

impl Default for Shard {
    fn default() -> Self {
        Self { entries: HashTable::new(), departed: boxed_array() }
    }
}

impl Shard {
    /// `None` if the key is taken, or if the table would have to grow.
    #[inline(always)]
    pub fn vacancy(&mut self, key: Key) -> Option<VacantEntry<'_, LiveResource>> {
        if self.entries.len() == self.entries.capacity() {
            return None;
        }
        match self.entries.entry(hash_of(key), |other| other.has(key), hash_of_entry) {
            Entry::Vacant(vacancy) => Some(vacancy),
            Entry::Occupied(_) => None,
        }
    }

    #[inline(always)]
    pub fn occupant(&mut self, key: Key) -> Option<OccupiedEntry<'_, LiveResource>> {
        self.entries.find_entry(hash_of(key), |entry| entry.has(key)).ok()
    }
}

/// Two cache lines, because processors fetch them in pairs.
#[derive(Default)]
#[repr(align(128))]
struct Apart(Lock<Shard>);

pub(super) struct LiveTable(Box<[Apart; SHARDS]>);

impl Default for LiveTable {
    fn default() -> Self {
        Self(boxed_array())
    }
}

impl LiveTable {
    /// Returns what was under the same key.
    #[inline(always)]
    pub fn insert(&self, entry: LiveResource) -> Option<LiveResource> {
        let key = entry.key();
        let (hash, mut shard) = self.shard(key);
        if shard.entries.capacity() == 0 {
            // Large enough that neighbours on the heap share no busy cache line.
            shard.entries.reserve(14, hash_of_entry);
        }
        match shard.entries.entry(hash, |other| other.has(key), hash_of_entry) {
            Entry::Occupied(mut old) => Some(std::mem::replace(old.get_mut(), entry)),
            Entry::Vacant(place) => {
                place.insert(entry);
                None
            }
        }
    }

    #[inline(always)]
    pub fn remove(&self, key: Key) -> Option<LiveResource> {
        let (hash, mut shard) = self.shard(key);
        let (entry, _) = shard.occupant(key)?.remove();
        if key.space != Space::Block {
            shard.departed[Self::departed_slot(hash)] = Departed { id: key.id, account: entry.account, freed_at: 0 };
        }
        Some(entry)
    }

    #[inline(always)]
    pub fn try_lock_blocks(&self) -> Option<Guard<'_, Shard>> {
        self.0[SHARD_OF_BLOCKS].0.try_lock()
    }

    pub fn update<T>(&self, key: Key, change: impl FnOnce(&mut LiveResource) -> T) -> Option<T> {
        let (hash, mut shard) = self.shard(key);
        shard.entries.find_mut(hash, |entry| entry.has(key)).map(change)
    }

    pub fn departed(&self, key: Key) -> Option<Departed> {
        let (hash, shard) = self.shard(key);
        Some(shard.departed[Self::departed_slot(hash)]).filter(|departed| departed.id == key.id && key.id != 0)
    }

    pub fn set_freed_at(&self, key: Key, site: SiteId) {
        let (hash, mut shard) = self.shard(key);
        let departed = &mut shard.departed[Self::departed_slot(hash)];
        if departed.id == key.id {
            departed.freed_at = site.0 + 1;
        }
    }

    pub fn change_blocks(&self, change: impl FnMut(&mut LiveResource)) {
        let mut shard = self.0[SHARD_OF_BLOCKS].0.lock();
        shard.entries.iter_mut().filter(|entry| entry.key().space == Space::Block).for_each(change);
    }

    /// Keeps the entries for which `keep` is true.
    pub fn retain(&self, mut keep: impl FnMut(&mut LiveResource) -> bool) {
        self.0.iter().for_each(|shard| shard.0.lock().entries.retain(&mut keep));
    }

    pub fn select(&self, mut is_wanted: impl FnMut(&LiveResource) -> bool) -> Vec<LiveResource> {
        let mut selected = Vec::new();
        self.0.iter().for_each(|shard| selected.extend(shard.0.lock().entries.iter().filter(|e| is_wanted(e))));
        selected
    }

    #[inline]
    fn shard(&self, key: Key) -> (u64, Guard<'_, Shard>) {
        let hash = hash_of(key);
        let index = if key.space == Space::Block { SHARD_OF_BLOCKS } else { (hash >> 32) as usize % SHARDS };
        (hash, self.0[index].0.lock())
    }

    #[inline]
    fn departed_slot(hash: u64) -> usize {
        (hash >> 48) as usize % DEPARTED_IN_A_SHARD
    }
}

#[inline]
fn hash_of(key: Key) -> u64 {
    mix(key.id, 0x2d35_8dcc_aa6c_78a5 ^ (key.space as u64) << 48)
}

fn hash_of_entry(entry: &LiveResource) -> u64 {
    hash_of(entry.key())
}
