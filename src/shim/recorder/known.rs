//! The sites that one thread has been to, by trail and by fingerprint.
//!
//! Between two allocations a framework runs enough code to push all of this out of the cache. Programs repeat
//! themselves, so each visit starts to fetch what the next one will probably need.

use hashbrown::HashTable;

use crate::guest::prefetch;
use crate::ledger::Account;
use crate::stack::{Registers, Trail, Unwinder, mix};

/// Code that is compiled again and again has ever new fingerprints, for the same few sites.
const MOST_FINGERPRINTS: usize = 1 << 18;
const MOST_TRAIL_BYTES: usize = 8 << 20;
/// With more stacks than this at one depth, a walk is as quick as trying them all.
const MOST_RIVALS: usize = 12;

#[derive(Default)]
pub(super) struct KnownSites {
    era: (u64, bool, bool),
    by_fingerprint: HashTable<(u64, &'static Account)>,
    ways: Vec<Way>,
    /// Indexes into `ways`.
    by_key: HashTable<(u64, u32)>,
    latest: u32,
    trail_bytes: usize,
}

/// One way to reach a site, in one cache line.
#[repr(align(64))]
struct Way {
    key: u64,
    trail: Trail,
    account: &'static Account,
    tally: &'static culeak_record::layout::Tally,
    /// The way that followed this one last time.
    next: u32,
}

impl KnownSites {
    pub fn keep_only_from(&mut self, era: (u64, bool, bool)) {
        if self.era != era {
            *self = Self { era, ..Self::default() };
        }
    }

    /// On a miss, says whether another trail could be added here.
    #[inline]
    pub fn by_trail(&mut self, sources: u64, start: Registers, unwinder: &Unwinder) -> Result<&'static Account, bool> {
        let (key, mut rivals) = (mix(sources, start.sp as u64), 0);
        let is_taken = |index: u32| {
            self.ways.get(index as usize).is_some_and(|way| way.key == key && unwinder.is_on(&way.trail, start))
        };
        let expected = self.ways.get(self.latest as usize).map(|latest| latest.next).filter(|&next| is_taken(next));
        let found = expected.or_else(|| {
            let is_found = |&(other, index): &(u64, u32)| {
                other == key && {
                    rivals += 1;
                    self.ways[index as usize].fetch();
                    is_taken(index)
                }
            };
            self.by_key.find(key, is_found).map(|&(_, index)| index)
        });
        let Some(index) = found else { return Err(rivals < MOST_RIVALS && unwinder.is_on_own_stack(start)) };

        let latest = std::mem::replace(&mut self.latest, index);
        self.ways[latest as usize].next = index;
        let way = &self.ways[index as usize];
        if let Some(next) = self.ways.get(way.next as usize).filter(|_| way.next != index) {
            next.fetch();
            self.ways.get(next.next as usize).inspect(|&after_that| prefetch(after_that));
        }
        Ok(way.account)
    }

    pub fn add_trail(&mut self, sources: u64, start: Registers, trail: Trail, account: &'static Account) {
        if self.trail_bytes > MOST_TRAIL_BYTES {
            (self.ways, self.by_key, self.latest, self.trail_bytes) = Default::default();
        }
        self.trail_bytes += size_of::<Way>() + size_of_val(trail.checks());
        let (key, index) = (mix(sources, start.sp as u64), self.ways.len() as u32);
        self.ways.push(Way { key, trail, account, tally: account.tally, next: index });
        self.by_key.insert_unique(key, (key, index), |known| known.0);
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

impl Way {
    #[inline]
    fn fetch(&self) {
        prefetch(self.trail.checks());
        prefetch(self.account);
        prefetch(self.tally);
    }
}
