//! Calls that failed for lack of memory, with who held the memory at that moment.

use std::cmp::Reverse;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use culeak_record::layout::{FailureWords, MAX_HOLDERS, MAX_PINS};
use culeak_record::{Amount, Failure, Kind, Pin, SiteId};

use super::{Account, Call, Entry, Ledger, Map, Space};
use crate::guest::Lock;

/// Surveys of the holders take no more than this share of the time of a program that fails again and again.
const SURVEY_SHARE: f64 = 0.05;
const FREE_SURVEYS: u64 = 16;

/// What the driver or the pool knew at a failure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shortage {
    pub requested_bytes: Option<u64>,
    pub free_bytes: Option<u64>,
    pub own_bytes: Option<u64>,
    pub other_process_bytes: Option<u64>,
    pub idle_bytes: Option<u64>,
}

pub(super) struct Failures {
    known: Lock<Map<SiteId, Known>>,
    /// The smallest request that has failed and not yet succeeded.
    smallest: AtomicU64,
}

struct Known {
    failure: Failure,
    call: Call,
    words: &'static FailureWords,
    next_survey: f64,
}

impl Default for Failures {
    fn default() -> Self {
        Self { known: Lock::default(), smallest: AtomicU64::new(u64::MAX) }
    }
}

impl Ledger {
    pub fn fail(&self, site: &Account, shortage: Shortage) -> io::Result<()> {
        let (now, mut all) = ((self.seconds)(), self.failures.known.lock());
        let earlier = all.remove(&site.site);
        let words = earlier.as_ref().map_or_else(|| self.with_writer(|w| w.failure()), |known| Ok(known.words))?;
        let (failures, first_seconds) =
            earlier.as_ref().map_or((1, now), |e| (e.failure.failures + 1, e.failure.first_seconds));
        let (holders, pins, next_survey) = match earlier {
            Some(known) if failures > FREE_SURVEYS && now < known.next_survey => {
                (known.failure.holders, known.failure.pins, known.next_survey)
            }
            _ => (self.holders(site.call), self.pins(site.call), now + ((self.seconds)() - now) / SURVEY_SHARE),
        };
        let failure = Failure {
            site: site.site,
            failures,
            first_seconds,
            last_seconds: now,
            requested_bytes: shortage.requested_bytes,
            recovered: false,
            free_bytes: shortage.free_bytes,
            own_bytes: shortage.own_bytes,
            other_process_bytes: shortage.other_process_bytes,
            idle_bytes: shortage.idle_bytes,
            holders,
            pins,
        };
        words.write(&failure);
        self.header.seconds.set(now);
        self.failures.smallest.fetch_min(shortage.requested_bytes.unwrap_or(u64::MAX - 1), Relaxed);
        all.insert(site.site, Known { failure, call: site.call, words, next_survey });
        Ok(())
    }

    pub fn latest_shortage(&self, site: &Account) -> Option<Shortage> {
        let all = self.failures.known.lock();
        let Failure { requested_bytes, free_bytes, own_bytes, other_process_bytes, idle_bytes, .. } =
            all.get(&site.site)?.failure;
        Some(Shortage { requested_bytes, free_bytes, own_bytes, other_process_bytes, idle_bytes })
    }

    /// What visible pools have reserved on the device and not handed out, if there are any.
    pub fn idle_in_segments(&self, device: Option<u32>) -> Option<u64> {
        let bytes = |is_wanted: fn(&Account) -> bool| {
            let accounts =
                self.accounts.iter().filter(|(_, account)| account.call.device == device && is_wanted(account));
            accounts.map(|(_, account)| account.tally.resident().bytes).reduce(u64::saturating_add)
        };
        Some(bytes(Account::is_segment)?.saturating_sub(bytes(|account| account.call.kind == Kind::Block)?))
    }

    #[inline]
    pub(super) fn note_success(&self, call: Call, bytes: u64) {
        let smallest = self.failures.smallest.load(Relaxed);
        if bytes >= smallest || smallest != u64::MAX && !call.kind.is_memory() {
            self.recover(call, bytes);
        }
    }

    #[cold]
    fn recover(&self, call: Call, bytes: u64) {
        let mut all = self.failures.known.lock();
        let mut smallest = u64::MAX;
        for known in all.values_mut().filter(|known| !known.failure.recovered) {
            let is_alike = known.call.kind == call.kind
                || call.kind.is_memory() && call.kind.occupies_device() && known.call.kind.occupies_device();
            let is_as_large =
                known.failure.requested_bytes.map_or(known.call.kind == call.kind, |asked| bytes >= asked);
            if known.call.device == call.device && is_alike && is_as_large {
                known.failure.recovered = true;
                known.words.write(&known.failure);
            } else {
                smallest = smallest.min(known.failure.requested_bytes.unwrap_or(u64::MAX - 1));
            }
        }
        self.failures.smallest.store(smallest, Relaxed);
    }

    fn holders(&self, failed: Call) -> Vec<(SiteId, Amount)> {
        let competes = |call: Call| match failed.kind.occupies_device() {
            true => call.kind.occupies_device() && (call.device == failed.device || failed.device.is_none()),
            false => call.kind == failed.kind,
        };
        let held = self.resident_by_site(|account| competes(account.call) && !account.is_segment());
        let mut holders: Vec<_> = held.into_iter().filter(|(_, amount)| amount.bytes != 0).collect();
        holders.sort_unstable_by_key(|&(site, amount)| (Reverse(amount.bytes), site));
        holders.truncate(MAX_HOLDERS);
        holders
    }

    /// Shares out each mostly idle segment among the blocks that keep it from being given back.
    fn pins(&self, failed: Call) -> Vec<Pin> {
        let on_device =
            |entry: &Entry| self.account_of(entry).ok().filter(|account| account.call.device == failed.device);
        let is_segment =
            |entry: &Entry| entry.key().space == Space::Address && on_device(entry).is_some_and(Account::is_segment);
        let segments = self.live.select(|entry| !entry.is_reclaimed() && is_segment(entry));
        let mut blocks =
            self.live.select(|e| !segments.is_empty() && e.key().space == Space::Block && on_device(e).is_some());
        blocks.sort_unstable_by_key(|block| block.key().id);

        let mut pins: Map<SiteId, Pin> = Map::default();
        for segment in segments {
            let index_of = |address| blocks.partition_point(|block| block.key().id < address);
            let inside =
                &blocks[index_of(segment.key().id)..index_of(segment.key().id.saturating_add(segment.bytes()))];
            let idle_bytes = segment.bytes().saturating_sub(inside.iter().map(Entry::bytes).sum());
            for block in inside.iter().filter(|_| idle_bytes >= segment.bytes() / 2) {
                let Some(site) = on_device(block).map(|account| account.site) else { continue };
                let pin = pins.entry(site).or_insert(Pin { site, blocks: Amount::default(), idle_bytes: 0 });
                pin.blocks = pin.blocks + Amount::one(block.bytes());
                pin.idle_bytes += idle_bytes / inside.len() as u64;
            }
        }
        let mut pins: Vec<_> = pins.into_values().collect();
        pins.sort_unstable_by_key(|pin| (Reverse(pin.idle_bytes), pin.site));
        pins.truncate(MAX_PINS);
        pins
    }
}
