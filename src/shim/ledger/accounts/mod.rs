//! Each site's counters in the record. `posting` changes them.
//!
//! All threads post under one lock, so events have one order, and a peak is what was really held at one moment.

mod posting;

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use culeak_record::captured::Stack;
use culeak_record::layout::{Gauge, Header, Highs, History, Journal, Tally};
use culeak_record::{Amount, Role, SiteId, Writer};

use super::Map;
use super::book::{Book, Operation};
use crate::guest::Lock;

pub struct Accounts {
    pub(super) header: &'static Header,
    /// Gives the exact time.
    pub(super) seconds: fn() -> f64,
    /// Held while any tally or gauge changes.
    posting: Lock<()>,
    by_site: Lock<Map<SiteId, &'static Account>>,
    all: boxcar::Vec<&'static Account>,
    /// By id, with their devices.
    gauges: boxcar::Vec<(Option<u32>, &'static Gauge)>,
    pub(super) journal: &'static Journal,
    stamping: Lock<()>,
    /// Since the last survey, some site has come to twice as many objects as it had at such a time before.
    pub(super) has_doubled: AtomicBool,
    pub(super) book: Lock<Book>,
}

/// A site's counters.
pub struct Account {
    pub site: SiteId,
    pub operation: Operation,
    pub role: Role,
    /// Among the accounts, and its tally's id in the record.
    pub index: u32,
    pub tally: &'static Tally,
    gauge: &'static Gauge,
    history: OnceLock<&'static History>,
    highs: OnceLock<&'static Highs>,
    /// The moment at which it last set a record for its number of objects, or 0.
    latest_high: AtomicU64,
    is_segment: AtomicBool,
    has_pool: AtomicBool,
    /// How many of its frees have had their stacks taken.
    pub traced_frees: AtomicU32,
}

impl Account {
    #[inline]
    pub fn is_segment(&self) -> bool {
        self.is_segment.load(Relaxed)
    }

    /// It is a segment, and the record says whose.
    #[inline]
    pub fn has_pool(&self) -> bool {
        self.has_pool.load(Relaxed)
    }

    #[inline]
    pub fn is_programs(&self) -> bool {
        self.role == Role::Program && !self.is_segment()
    }

    pub(super) fn latest_high(&self) -> Option<u64> {
        Some(self.latest_high.load(Relaxed)).filter(|&moment| moment != 0)
    }

    /// A library's burst of objects at start-up would crowd the program's own allocations into the last tick.
    #[inline]
    fn moves_clock(&self) -> bool {
        use culeak_record::Kind::{Cost, Logging};
        self.role != Role::Library && !matches!(self.operation.kind, Cost | Logging)
    }
}

impl Accounts {
    pub(super) fn new(writer: Writer, seconds: fn() -> f64) -> Self {
        let (header, journal, book) = (writer.header(), writer.journal(), Lock::new(Book::new(writer)));
        let (posting, by_site, all, gauges, stamping, has_doubled) = Default::default();
        Self { header, seconds, posting, by_site, all, gauges, journal, stamping, has_doubled, book }
    }

    /// `role` matters only the first time.
    pub fn of_stack(&self, operation: Operation, role: Role, stack: &Stack) -> io::Result<&'static Account> {
        let site = self.book.lock().site(operation, role, stack)?;
        self.of_site(site, operation, role)
    }

    /// That of another operation from the same stack.
    pub fn beside(&self, other: &Account, operation: Operation) -> io::Result<&'static Account> {
        let site = self.book.lock().site_beside(other.site, operation, Role::Program)?;
        self.of_site(site, operation, Role::Program)
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&'static Account> {
        self.all.get(index as usize).copied()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &'static Account> {
        self.all.iter().map(|(_, account)| *account)
    }

    /// A block of this pool's has been seen inside this site's memory.
    pub fn mark_segment(&self, account: &Account, pool: &str) -> io::Result<()> {
        if !account.is_segment.swap(true, Relaxed) {
            self.post(account, Tally::become_segment)?;
            self.book.lock().set_role(account.site, Role::Segment);
        }
        account.has_pool.store(true, Relaxed);
        self.book.lock().label(account.site, "pool", pool)
    }

    /// The gauge of a device, or of what is on none.
    pub fn gauge(&self, device: Option<u32>) -> Option<&'static Gauge> {
        self.find_gauge(device).map(|(_, gauge)| gauge)
    }

    /// What each wanted site holds now. Those that hold nothing are left out.
    pub(super) fn resident_by_site(&self, is_wanted: impl Fn(&Account) -> bool) -> Map<SiteId, Amount> {
        self.all()
            .filter(|account| is_wanted(account))
            .map(|account| (account.site, account.tally.resident()))
            .filter(|(_, resident)| *resident != Amount::default())
            .collect()
    }

    /// What sites hold, counting segments rather than blocks.
    pub fn held(&self, device: Option<u32>) -> u64 {
        self.gauge(device).map_or(0, |gauge| gauge.held.get())
    }

    pub(super) fn of_site(&self, site: SiteId, operation: Operation, role: Role) -> io::Result<&'static Account> {
        let mut by_site = self.by_site.lock();
        if let Some(known) = by_site.get(&site) {
            return Ok(known);
        }
        let mut book = self.book.lock();
        let device = operation.device.filter(|_| operation.kind.occupies_device());
        let (gauge_id, gauge) = match self.find_gauge(device) {
            Some(known) => known,
            None => {
                let new = book.writer.gauge(device)?;
                self.gauges.push((device, new.1));
                new
            }
        };
        let (index, tally) = book.writer.tally(site, operation.kind, role, gauge_id)?;
        let account = Box::leak(Box::new(Account {
            site,
            operation,
            role,
            index,
            tally,
            gauge,
            history: OnceLock::new(),
            highs: OnceLock::new(),
            latest_high: AtomicU64::new(0),
            is_segment: AtomicBool::new(role == Role::Segment),
            has_pool: AtomicBool::new(false),
            traced_frees: AtomicU32::new(0),
        }));
        // The book's lock keeps the accounts in the order of their tallies.
        self.all.push(account);
        by_site.insert(site, account);
        Ok(account)
    }

    /// With its id.
    fn find_gauge(&self, device: Option<u32>) -> Option<(u32, &'static Gauge)> {
        let (id, &(_, gauge)) = self.gauges.iter().find(|(_, gauge)| gauge.0 == device)?;
        Some((id as u32, gauge))
    }
}
