//! Each site's counters in the record. `posting` changes them, under the lock of one of the `lanes`.

mod lanes;
mod posting;

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use culeak_record::captured::Stack;
use culeak_record::layout::{Gauge, Header, Highs, History, Journal, Revisits, Tally};
use culeak_record::{Amount, Role, SiteId, Writer};

pub use self::lanes::LaneChoice;
use super::Map;
use super::book::{Book, Operation};
use crate::guest::{Lock, boxed_array};

const LANES: usize = 65;

pub struct Accounts {
    pub(super) header: &'static Header,
    /// Gives the exact time.
    pub(super) seconds: fn() -> f64,
    lanes: Box<[Lane; LANES]>,
    all: boxcar::Vec<&'static Account>,
    gauges: boxcar::Vec<(Option<u32>, &'static Gauge)>,
    pub(super) journal: &'static Journal,
    stamping: Lock<()>,
    pub(super) book: Lock<Book>,
}

/// A site's counters in one lane.
pub struct Account {
    pub site: SiteId,
    pub operation: Operation,
    pub role: Role,
    /// Among the accounts, and its tally's id in the record.
    pub index: u32,
    lane: usize,
    pub tally: &'static Tally,
    gauge: &'static Gauge,
    history: OnceLock<&'static History>,
    highs: OnceLock<&'static Highs>,
    revisits: OnceLock<&'static Revisits>,
    is_segment: AtomicBool,
    has_pool: AtomicBool,
    /// How many of its frees have had their stacks taken.
    pub traced_frees: AtomicU32,
}

#[derive(Default)]
#[repr(align(128))]
struct Lane(Lock<LaneState>);

#[derive(Default)]
struct LaneState {
    accounts: Map<SiteId, &'static Account>,
    gauges: Vec<(Option<u32>, u32, &'static Gauge)>,
    /// A side lane moves the shared clock only now and then.
    uncounted_moments: u64,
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

    /// A library's burst of objects at start-up would crowd the program's own allocations into the last tick.
    #[inline]
    fn moves_clock(&self) -> bool {
        use culeak_record::Kind::{Cost, Logging};
        self.role != Role::Library && !matches!(self.operation.kind, Cost | Logging)
    }
}

impl Accounts {
    pub(super) fn new(writer: Writer, seconds: fn() -> f64) -> Self {
        let (header, journal, lanes) = (writer.header(), writer.journal(), boxed_array());
        let (all, gauges, stamping) = Default::default();
        Self { header, seconds, lanes, all, gauges, journal, stamping, book: Lock::new(Book::new(writer)) }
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

    /// The site's account in the shared lane.
    pub(super) fn of_site(&self, site: SiteId, operation: Operation, role: Role) -> io::Result<&'static Account> {
        self.account_in(0, &mut self.lanes[0].0.lock(), site, operation, role)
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

    /// The gauges of a device, or of what is on none. The shared lane's comes first.
    pub fn gauges(&self, device: Option<u32>) -> impl Iterator<Item = &'static Gauge> {
        self.gauges.iter().filter(move |(_, gauge)| gauge.0 == device).map(|(_, gauge)| gauge.1)
    }

    /// What each wanted site holds now, over all its lanes. Those that hold nothing are left out.
    pub(super) fn resident_by_site(&self, is_wanted: impl Fn(&Account) -> bool) -> Map<SiteId, Amount> {
        let mut sites: Map<SiteId, Amount> = Map::default();
        for account in self.all().filter(|account| is_wanted(account)) {
            let resident = account.tally.resident();
            if resident != Amount::default() {
                let sum = sites.entry(account.site).or_default();
                *sum = *sum + resident;
            }
        }
        sites
    }

    /// What sites hold, counting segments rather than blocks.
    pub fn held(&self, device: Option<u32>) -> u64 {
        self.gauges(device).map(|gauge| gauge.held.get()).sum()
    }

    #[cold]
    fn account_in(
        &self,
        lane: usize,
        state: &mut LaneState,
        site: SiteId,
        operation: Operation,
        role: Role,
    ) -> io::Result<&'static Account> {
        if let Some(known) = state.accounts.get(&site) {
            return Ok(known);
        }
        let mut book = self.book.lock();
        let (gauge_id, gauge) =
            self.gauge_in(state, &mut book, operation.device.filter(|_| operation.kind.occupies_device()))?;
        let (index, tally) = book.writer.tally(site, operation.kind, role, gauge_id)?;
        if lane != 0 {
            book.writer.separate()?;
        }
        let account = Box::leak(Box::new(Account {
            site,
            operation,
            role,
            index,
            lane,
            tally,
            gauge,
            history: OnceLock::new(),
            highs: OnceLock::new(),
            revisits: OnceLock::new(),
            is_segment: AtomicBool::new(role == Role::Segment),
            has_pool: AtomicBool::new(false),
            traced_frees: AtomicU32::new(0),
        }));
        // The book's lock keeps the accounts in the order of their tallies.
        self.all.push(account);
        state.accounts.insert(site, account);
        Ok(account)
    }

    fn gauge_in(
        &self,
        state: &mut LaneState,
        book: &mut Book,
        device: Option<u32>,
    ) -> io::Result<(u32, &'static Gauge)> {
        if let Some(&(_, id, gauge)) = state.gauges.iter().find(|gauge| gauge.0 == device) {
            return Ok((id, gauge));
        }
        book.writer.separate()?;
        let (id, gauge) = book.writer.gauge(device)?;
        state.gauges.push((device, id, gauge));
        self.gauges.push((device, gauge));
        Ok((id, gauge))
    }
}
