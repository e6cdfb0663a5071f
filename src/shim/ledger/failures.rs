//! Calls that failed for lack of memory, with who held the memory at that moment.

use std::cmp::Reverse;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use culeak_record::layout::{FailureWords, MAX_LARGEST_SITES, MAX_PINS};
use culeak_record::{Amount, Failure, Kind, Pin, SiteId};

use super::live::LiveResource;
use super::{Account, Map, Operation, Resources, Space};
use crate::guest::Lock;

/// Surveys of who has the memory take no more than this share of the time of a program that fails again and again.
const SURVEY_SHARE: f64 = 0.05;
const FREE_SURVEYS: u64 = 16;
const MOST_SURVEYED: usize = 4096;

/// What the driver or the pool knew at a failure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shortage {
    pub requested_bytes: Option<u64>,
    pub free_bytes: Option<u64>,
    pub own_bytes: Option<u64>,
    pub other_process_bytes: Option<u64>,
    pub idle_bytes: Option<u64>,
    pub limit_bytes: Option<u64>,
    pub held_finalizers: bool,
}

pub struct Failures {
    resources: &'static Resources,
    known: Lock<Map<SiteId, Known>>,
    /// The smallest request that has failed and not yet succeeded.
    smallest: AtomicU64,
}

struct Known {
    failure: Failure,
    shortage: Shortage,
    operation: Operation,
    words: &'static FailureWords,
    next_survey: f64,
}

impl Failures {
    pub(super) fn new(resources: &'static Resources) -> Self {
        Self { resources, known: Lock::default(), smallest: AtomicU64::new(u64::MAX) }
    }

    pub fn add(&self, site: &Account, shortage: Shortage) -> io::Result<()> {
        let (now, mut all) = ((self.resources.accounts.seconds)(), self.known.lock());
        super::stream::log(format_args!("fail {} {}", site.site.0, shortage.requested_bytes.unwrap_or(0)));
        let earlier = all.remove(&site.site);
        let words = match &earlier {
            Some(known) => known.words,
            None => self.resources.accounts.book.lock().writer.failure()?,
        };
        let (failures, first_seconds) =
            earlier.as_ref().map_or((1, now), |e| (e.failure.failures + 1, e.failure.first_seconds));
        let (largest_sites, pins, next_survey) = match earlier {
            Some(known) if failures > FREE_SURVEYS && now < known.next_survey => {
                (known.failure.largest_sites, known.failure.pins, known.next_survey)
            }
            _ => {
                let mut largest_sites = self.largest_sites(site.operation);
                if largest_sites.len() > MAX_LARGEST_SITES && (failures <= 2 || failures.is_power_of_two()) {
                    let held = largest_sites.iter().take(MOST_SURVEYED).map(|(site, amount)| (*site, amount.bytes));
                    let mut book = self.resources.accounts.book.lock();
                    (!book.is_full()).then(|| book.writer.survey(site.site, held)).transpose()?;
                }
                largest_sites.truncate(MAX_LARGEST_SITES);
                let pins = self.pins(site.operation);
                (largest_sites, pins, now + ((self.resources.accounts.seconds)() - now) / SURVEY_SHARE)
            }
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
            limit_bytes: shortage.limit_bytes,
            held_finalizers: shortage.held_finalizers,
            largest_sites,
            pins,
        };
        words.write(&failure);
        self.resources.accounts.header.seconds.set(now);
        self.smallest.fetch_min(shortage.requested_bytes.unwrap_or(u64::MAX - 1), Relaxed);
        all.insert(site.site, Known { failure, shortage, operation: site.operation, words, next_survey });
        Ok(())
    }

    pub fn latest_shortage(&self, site: &Account) -> Option<Shortage> {
        Some(self.known.lock().get(&site.site)?.shortage)
    }

    /// What visible pools have reserved on the device and not handed out, if there are any.
    pub fn idle_in_segments(&self, device: Option<u32>) -> Option<u64> {
        let in_blocks =
            self.bytes_on(device, |account| !account.is_segment() && account.operation.kind == Kind::Block)?;
        Some(self.bytes_in_segments(device)?.saturating_sub(in_blocks))
    }

    pub fn bytes_in_segments(&self, device: Option<u32>) -> Option<u64> {
        self.bytes_on(device, |account| account.is_segment() && account.operation.kind != Kind::Block)
    }

    fn bytes_on(&self, device: Option<u32>, is_wanted: fn(&Account) -> bool) -> Option<u64> {
        let is_here =
            |account: &&Account| account.operation.device == device && account.operation.kind.occupies_device();
        let wanted = self.resources.accounts.all().filter(is_here).filter(|account| is_wanted(account));
        wanted.map(|account| account.tally.resident().bytes).reduce(u64::saturating_add)
    }

    #[inline]
    pub fn note_success(&self, operation: Operation, bytes: u64) {
        let smallest = self.smallest.load(Relaxed);
        if bytes >= smallest || smallest != u64::MAX && !operation.kind.is_memory() {
            self.recover(operation, bytes);
        }
    }

    /// Whether making this much memory would show that the program has got over a failure.
    #[inline]
    pub(super) fn await_success(&self, bytes: u64) -> bool {
        bytes >= self.smallest.load(Relaxed)
    }

    #[cold]
    fn recover(&self, operation: Operation, bytes: u64) {
        let mut all = self.known.lock();
        let mut smallest = u64::MAX;
        for known in all.values_mut().filter(|known| !known.failure.recovered) {
            let is_alike = known.operation.kind == operation.kind
                || operation.kind.is_memory()
                    && operation.kind.occupies_device()
                    && known.operation.kind.occupies_device();
            let is_as_large =
                known.failure.requested_bytes.map_or(known.operation.kind == operation.kind, |asked| bytes >= asked);
            if known.operation.device == operation.device && is_alike && is_as_large {
                known.failure.recovered = true;
                known.words.write(&known.failure);
            } else {
                smallest = smallest.min(known.failure.requested_bytes.unwrap_or(u64::MAX - 1));
            }
        }
        self.smallest.store(smallest, Relaxed);
    }

    fn largest_sites(&self, failed: Operation) -> Vec<(SiteId, Amount)> {
        let competes = |operation: Operation| match failed.kind.occupies_device() {
            true => operation.kind.occupies_device() && (operation.device == failed.device || failed.device.is_none()),
            false => operation.kind == failed.kind || operation.kind.is_pinned() && failed.kind.is_pinned(),
        };
        let held =
            self.resources.accounts.resident_by_site(|account| competes(account.operation) && !account.is_segment());
        let mut largest_sites: Vec<_> = held.into_iter().filter(|(_, amount)| amount.bytes != 0).collect();
        largest_sites.sort_unstable_by_key(|&(site, amount)| (Reverse(amount.bytes), site));
        largest_sites
    }

    /// Shares out each mostly idle segment among the blocks that keep it from being given back.
    fn pins(&self, failed: Operation) -> Vec<Pin> {
        let on_device = |entry: &LiveResource| {
            let is_here = |account: &&Account| {
                account.operation.device == failed.device && account.operation.kind.occupies_device()
            };
            self.resources.account_of(entry).ok().filter(is_here)
        };
        let is_segment = |entry: &LiveResource| {
            entry.key().space == Space::Address && on_device(entry).is_some_and(Account::is_segment)
        };
        let segments = self.resources.live.select(|entry| !entry.is_reclaimed() && is_segment(entry));
        let mut blocks = self.resources.live.select(|e| {
            !segments.is_empty()
                && e.key().space == Space::Block
                && on_device(e).is_some_and(|block| !block.is_segment())
        });
        blocks.sort_unstable_by_key(|block| block.key().address());

        let mut pins: Map<SiteId, Pin> = Map::default();
        for segment in segments {
            let index_of = |address| blocks.partition_point(|block| block.key().address() < address);
            let inside =
                &blocks[index_of(segment.key().id)..index_of(segment.key().id.saturating_add(segment.bytes()))];
            let idle_bytes = segment.bytes().saturating_sub(inside.iter().map(LiveResource::bytes).sum());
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
