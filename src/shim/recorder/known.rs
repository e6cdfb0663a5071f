//! The sites that one thread has been to, by trail and by fingerprint.
//!
//! Between two allocations a framework runs enough code to push all of this out of the cache. Programs repeat
//! themselves, so each look-up starts to fetch what the next one will probably need.

use hashbrown::HashTable;

use crate::guest::prefetch;
use crate::ledger::Account;
use crate::stack::{Registers, Trail, Unwinder, Validity};

/// Code that is compiled again and again has ever new fingerprints, for the same few sites.
const MOST_FINGERPRINTS: usize = 1 << 18;
const MOST_TRAIL_BYTES: usize = 8 << 20;
/// With more stacks than this at one depth, a walk is as quick as trying them all.
const MOST_RIVALS: usize = 12;

#[derive(Default)]
pub(super) struct KnownSites {
    validity: Validity,
    by_fingerprint: HashTable<(u64, &'static Account)>,
    trails: Vec<KnownTrail>,
    /// Indexes into `trails`.
    by_key: HashTable<(u64, u32)>,
    latest: u32,
    trail_bytes: usize,
}

/// One way to reach a site, in one cache line.
#[repr(align(64))]
pub(super) struct KnownTrail {
    key: u64,
    trail: Trail,
    pub account: &'static Account,
    tally: &'static culeak_record::layout::Tally,
    /// The account's, which spares a look at it.
    pub index: u32,
    /// The trail that followed this one last time.
    next: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Miss {
    pub key: u64,
    pub has_room_for_trail: bool,
}

impl KnownSites {
    pub fn keep_only_if(&mut self, validity: Validity) {
        if self.validity != validity {
            *self = Self { validity, ..Self::default() };
        }
    }

    /// Equal keys must mean equal stack pointers.
    #[inline(always)]
    pub fn by_trail(&mut self, key: u64, start: Registers, unwinder: &Unwinder) -> Result<&KnownTrail, Miss> {
        self.latest = match self.trails.get(self.latest as usize) {
            Some(latest) if self.trails[latest.next as usize].is_taken(key, start, unwinder) => latest.next,
            _ => self.search(key, start, unwinder)?,
        };
        let known = &self.trails[self.latest as usize];
        let next = &self.trails[known.next as usize];
        next.trail.fetch();
        self.trails.get(next.next as usize).inspect(|&after_that| prefetch(after_that));
        Ok(known)
    }

    /// For a caller that posts its events at once.
    #[inline]
    pub fn fetch_next_counters(&self) {
        let next = self.trails.get(self.latest as usize).filter(|latest| latest.next != self.latest);
        if let Some(next) = next.and_then(|latest| self.trails.get(latest.next as usize)) {
            prefetch(next.account);
            prefetch(next.tally);
        }
    }

    /// The trail that it finds is the one to expect next time.
    #[inline(never)]
    fn search(&mut self, key: u64, start: Registers, unwinder: &Unwinder) -> Result<u32, Miss> {
        let mut rivals = 0;
        let is_found = |&(other, index): &(u64, u32)| {
            rivals += usize::from(other == key);
            other == key && self.trails[index as usize].is_taken(key, start, unwinder)
        };
        let Some(&(_, index)) = self.by_key.find(key, is_found) else {
            return Err(Miss { key, has_room_for_trail: rivals < MOST_RIVALS && unwinder.is_on_own_stack(start) });
        };
        self.trails[self.latest as usize].next = index;
        Ok(index)
    }

    pub fn add_trail(&mut self, key: u64, trail: Trail, account: &'static Account) {
        if self.trail_bytes > MOST_TRAIL_BYTES {
            (self.trails, self.by_key, self.latest, self.trail_bytes) = Default::default();
        }
        self.trail_bytes += size_of::<KnownTrail>() + trail.bytes();
        let place = self.trails.len() as u32;
        self.trails.push(KnownTrail { key, trail, account, tally: account.tally, index: account.index, next: place });
        self.by_key.insert_unique(key, (key, place), |known| known.0);
    }

    pub fn get(&self, fingerprint: u64) -> Option<&'static Account> {
        self.by_fingerprint.find(fingerprint, |known| known.0 == fingerprint).map(|known| known.1)
    }

    pub fn insert(&mut self, fingerprint: u64, account: &'static Account) {
        if self.by_fingerprint.len() == MOST_FINGERPRINTS {
            self.by_fingerprint.clear();
        }
        self.by_fingerprint.insert_unique(fingerprint, (fingerprint, account), |known| known.0);
    }
}

impl KnownTrail {
    #[inline(always)]
    fn is_taken(&self, key: u64, start: Registers, unwinder: &Unwinder) -> bool {
        self.key == key && unwinder.is_on(&self.trail, start)
    }
}

const _: () = assert!(size_of::<KnownTrail>() == 64);
