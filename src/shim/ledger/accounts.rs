//! Posts events to the record's counters.
//!
//! Threads share one lane, and so one lock, which makes every peak exact. A thread that keeps colliding there steps aside
//! to a lane with counters of its own, until it slows down. Readers add the lanes up.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};

use culeak_record::captured::Stack;
use culeak_record::layout::{Change, Event, Gauge, Header, Highs, History, Journal, Revisits, Tally};
use culeak_record::{Amount, Revisit, Role, SiteId, Writer};

use super::Map;
use super::book::{Book, Operation};
use super::live::LiveResource;
use crate::guest::{Guard, Lock, boxed_array, prefetch};

const LANES: usize = 65;
const WINDOW_SECONDS: f64 = 0.02;
const COLLISIONS_TO_STEP_ASIDE: u32 = 16;
const EVENTS_TO_STAY_ASIDE: u32 = 256;
const MOST_UNCOUNTED_MOMENTS: u64 = 2048;

pub struct Accounts {
    pub(super) header: &'static Header,
    /// Gives the exact time.
    pub(super) seconds: fn() -> f64,
    lanes: Box<[Lane; LANES]>,
    all: boxcar::Vec<&'static Account>,
    gauges: boxcar::Vec<(Option<u32>, &'static Gauge)>,
    /// There is one once a pool has made a block.
    journal: OnceLock<&'static Journal>,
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

/// Whether a thread uses the shared lane or one of its own, and what that is decided from.
#[derive(Default)]
pub struct LaneChoice {
    side_lane: usize,
    is_aside: bool,
    window_end: f64,
    collisions: u32,
    events: u32,
}

impl LaneChoice {
    #[inline]
    fn count_event(&mut self, now: f64) {
        if now >= self.window_end {
            self.is_aside &= self.events >= EVENTS_TO_STAY_ASIDE && now < self.window_end + 5.0 * WINDOW_SECONDS;
            (self.window_end, self.collisions, self.events) = (now + WINDOW_SECONDS, 0, 0);
        }
        self.events = self.events.saturating_add(1);
    }

    #[cold]
    fn count_collision(&mut self) {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        self.collisions += 1;
        if self.collisions >= COLLISIONS_TO_STEP_ASIDE {
            self.is_aside = true;
            if self.side_lane == 0 {
                self.side_lane = 1 + NEXT.fetch_add(1, Relaxed) % (LANES - 1);
            }
        }
    }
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
        let (header, lanes) = (writer.header(), boxed_array());
        let (all, gauges, journal, stamping) = Default::default();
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

    /// Kernels, copies and fills move the clock as allocations do.
    #[inline]
    pub fn count_work(&self, calls: u64, now: f64) {
        if self.count_work_unstamped(calls, now) {
            self.stamp();
        }
    }

    /// Takes no lock. Returns whether a tick began, which the caller must then [`Self::stamp`].
    #[inline]
    pub fn count_work_unstamped(&self, calls: u64, now: f64) -> bool {
        super::stream::log(format_args!("work {calls}"));
        self.header.clock.advance(calls, now).1
    }

    /// Counts a call that makes nothing.
    pub fn count(
        &self,
        site: &'static Account,
        lane_choice: &mut LaneChoice,
        amount: Amount,
        now: f64,
    ) -> io::Result<()> {
        self.post_new(site, lane_choice, amount, now).map(drop)
    }

    /// The site's account in the shared lane.
    pub(super) fn of_site(&self, site: SiteId, operation: Operation, role: Role) -> io::Result<&'static Account> {
        self.account_in(0, &mut self.lanes[0].0.lock(), site, operation, role)
    }

    /// Counts an allocation, and returns the account that took it and its moment.
    #[inline(always)]
    pub(super) fn post_new(
        &self,
        shared: &'static Account,
        lane_choice: &mut LaneChoice,
        amount: Amount,
        now: f64,
    ) -> io::Result<(&'static Account, u64)> {
        let (mut lane, account) = self.enter_lane(shared, lane_choice, now)?;
        lane.uncounted_moments += u64::from(account.moves_clock());
        let clock = &self.header.clock;
        let batch =
            if account.lane == 0 { 1 } else { (clock.moments_per_tick() / 64).clamp(1, MOST_UNCOUNTED_MOMENTS) };
        let born = clock.moments();
        let moments = match lane.uncounted_moments {
            due if due >= batch => self.advance(std::mem::take(&mut lane.uncounted_moments), now),
            _ => born,
        };
        if account.operation.kind.is_call() && account.operation.kind != culeak_record::Kind::Cost {
            self.observe(account, moments)?;
            account.tally.count_call(amount);
        } else {
            let (bytes, age) = (amount.bytes, moments.wrapping_sub(born) as u32);
            let event = Event { tally: account.index, change: Change::Made, bytes, moment: moments, age, seconds: now };
            self.post_event(account, event, self.seconds)?;
        }
        Ok((account, born))
    }

    /// The caller holds the account's lane. `seconds` gives the event's time, as exactly as it can still be known.
    #[inline(always)]
    fn post_event(&self, account: &Account, event: Event, seconds: impl FnOnce() -> f64) -> io::Result<()> {
        self.observe(account, event.moment)?;
        let sets_a_high = event.change == Change::Made && account.tally.is_at_a_high();
        event.post_to(account.tally, account.gauge);
        if sets_a_high { self.mark_high(account, event.moment, seconds()) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn journal(&self) -> Option<&'static Journal> {
        self.journal.get().copied()
    }

    #[inline(never)]
    pub(super) fn post_journal(&self, journal: &Journal) -> io::Result<()> {
        if self.header.clock.awaits_stamp() {
            self.stamp();
        }
        let _shared_lane = self.lanes[0].0.lock();
        // So that the cache misses overlap.
        journal.pending().filter_map(|(_, event)| self.get(event.tally)).for_each(|account| prefetch(account.tally));
        for (number, event) in journal.pending() {
            let account = self.get(event.tally).ok_or(io::ErrorKind::NotFound)?;
            let _side_lane = (account.lane != 0).then(|| self.lanes[account.lane].0.lock());
            journal.hand_over(number, account.tally);
            self.post_event(account, event, || event.seconds)?;
        }
        Ok(())
    }

    #[cold]
    fn mark_high(&self, account: &Account, moments: u64, seconds: f64) -> io::Result<()> {
        if account.highs.get().is_none() && !self.book.lock().is_full() {
            let highs = self.book.lock().writer.highs(account.index)?;
            account.highs.get_or_init(|| highs);
        }
        account.highs.get().inspect(|highs| highs.mark(account.tally, moments, seconds));
        Ok(())
    }

    pub(super) fn post_revisit(&self, account: &Account, revisit: Revisit) -> io::Result<()> {
        let _lane = self.lanes[account.lane].0.lock();
        if account.revisits.get().is_none() && !self.book.lock().is_full() {
            let revisits = self.book.lock().writer.revisits(account.index)?;
            account.revisits.get_or_init(|| revisits);
        }
        account.revisits.get().inspect(|revisits| revisits.add(revisit));
        Ok(())
    }

    pub(super) fn post(&self, account: &Account, change: impl FnOnce(&Tally, &Gauge)) -> io::Result<()> {
        let _lane = self.lanes[account.lane].0.lock();
        self.observe(account, self.header.clock.moments())?;
        change(account.tally, account.gauge);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn post_free(&self, account: &Account, freed: &LiveResource, is_collected: bool) -> io::Result<()> {
        let _lane = self.lanes[account.lane].0.lock();
        self.post_event(account, self.end_of(freed, is_collected), self.seconds)
    }

    #[inline(always)]
    pub(super) fn end_of(&self, freed: &LiveResource, is_collected: bool) -> Event {
        let (moment, change) =
            (self.header.clock.moments(), if is_collected { Change::Collected } else { Change::Freed });
        Event { tally: freed.account, change, bytes: freed.bytes(), moment, age: freed.age_at(moment), seconds: 0.0 }
    }

    #[inline]
    pub(super) fn birth_of(&self, resource: &LiveResource) -> u64 {
        let now = self.header.clock.moments();
        now.wrapping_sub(resource.age_at(now).into())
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

    #[inline]
    pub(super) fn advance(&self, moments: u64, now: f64) -> u64 {
        let (moments, has_new_tick) = self.header.clock.advance(moments, now);
        if has_new_tick {
            self.stamp();
        }
        moments
    }

    #[cold]
    pub fn stamp(&self) {
        let _alone = self.stamping.lock();
        self.header.clock.stamp((self.seconds)());
    }

    #[inline(always)]
    fn observe(&self, account: &Account, moments: u64) -> io::Result<()> {
        // What a library makes before the first moment belongs to the first tick.
        let moments = moments.max(1);
        if account.tally.closes_a_tick(moments) {
            return self.close_tick(account, moments);
        }
        account.tally.observe(moments, None);
        Ok(())
    }

    #[cold]
    fn close_tick(&self, account: &Account, moments: u64) -> io::Result<()> {
        if account.history.get().is_none() {
            let history = self.book.lock().writer.history(account.index)?;
            account.history.get_or_init(|| history);
        }
        account.tally.observe(moments, account.history.get().copied());
        Ok(())
    }

    #[inline(always)]
    fn enter_lane(
        &self,
        shared: &'static Account,
        lane_choice: &mut LaneChoice,
        now: f64,
    ) -> io::Result<(Guard<'_, LaneState>, &'static Account)> {
        lane_choice.count_event(now);
        match (!lane_choice.is_aside).then(|| self.lanes[0].0.try_lock()).flatten() {
            Some(lane) => Ok((lane, shared)),
            None => self.enter_lane_in_traffic(shared, lane_choice),
        }
    }

    #[inline(never)]
    fn enter_lane_in_traffic(
        &self,
        shared: &'static Account,
        lane_choice: &mut LaneChoice,
    ) -> io::Result<(Guard<'_, LaneState>, &'static Account)> {
        if !lane_choice.is_aside {
            lane_choice.count_collision();
            return Ok((self.lanes[0].0.lock(), shared));
        }
        let mut lane = self.lanes[lane_choice.side_lane].0.lock();
        if let Some(&account) = lane.accounts.get(&shared.site) {
            return Ok((lane, account));
        }
        if !self.book.lock().is_full() {
            let role = if shared.is_segment() { Role::Segment } else { shared.role };
            let own = self.account_in(lane_choice.side_lane, &mut lane, shared.site, shared.operation, role)?;
            return Ok((lane, own));
        }
        drop(lane);
        Ok((self.lanes[0].0.lock(), shared))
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
        if operation.kind.is_block() && self.journal().is_none() {
            let journal = book.writer.journal()?;
            self.journal.get_or_init(|| journal);
        }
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
