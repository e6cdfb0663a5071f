//! The sites that one thread has been to, by trail and by fingerprint.

use hashbrown::HashTable;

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
    by_trail: HashTable<(u64, Trail, &'static Account)>,
    trail_bytes: usize,
}

impl KnownSites {
    pub fn keep_only_from(&mut self, era: (u64, bool, bool)) {
        if self.era != era {
            *self = Self { era, ..Self::default() };
        }
    }

    /// On a miss, says whether another trail could be added here.
    #[inline]
    pub fn by_trail(&self, sources: u64, start: Registers, unwinder: &Unwinder) -> Result<&'static Account, bool> {
        let (key, mut rivals) = (mix(sources, start.sp as u64), 0);
        let found = self.by_trail.find(key, |(other, trail, account)| {
            *other == key && {
                account.warm_up();
                rivals += 1;
                unwinder.is_on(trail, start)
            }
        });
        found.map(|known| known.2).ok_or_else(|| rivals < MOST_RIVALS && unwinder.is_on_own_stack(start))
    }

    pub fn add_trail(&mut self, sources: u64, start: Registers, trail: Trail, account: &'static Account) {
        if self.trail_bytes > MOST_TRAIL_BYTES {
            (self.by_trail, self.trail_bytes) = Default::default();
        }
        self.trail_bytes += trail.bytes();
        let key = mix(sources, start.sp as u64);
        self.by_trail.insert_unique(key, (key, trail, account), |known| known.0);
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
