//! Posts events to the record's counters, and moves the work clock.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use culeak_record::Amount;
use culeak_record::layout::{Change, Event, Gauge, Tally};

use super::{Account, Accounts};
use crate::guest::prefetch;
use crate::ledger::live::LiveResource;
use crate::ledger::stream;

impl Accounts {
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
        stream::log(format_args!("work {calls}"));
        self.header.clock.advance(calls, now).1
    }

    /// Counts a call that makes nothing.
    pub fn count(&self, account: &Account, amount: Amount, now: f64) -> io::Result<()> {
        self.post_new(account, amount, now).map(drop)
    }

    /// Counts an allocation, and returns its moment.
    #[inline(always)]
    pub(in crate::ledger) fn post_new(&self, account: &Account, amount: Amount, now: f64) -> io::Result<u64> {
        let _posting = self.posting.lock();
        let born = self.header.clock.moments();
        let moments = if account.moves_clock() { self.advance(1, now) } else { born };
        if account.operation.kind.is_call() && account.operation.kind != culeak_record::Kind::Cost {
            self.observe(account, moments)?;
            account.tally.count_call(amount);
        } else {
            let (bytes, age) = (amount.bytes, moments.wrapping_sub(born) as u32);
            let event = Event { tally: account.index, change: Change::Made, bytes, moment: moments, age, seconds: now };
            self.post_event(account, event, self.seconds)?;
        }
        Ok(born)
    }

    /// The caller holds the lock. `seconds` gives the event's time, as exactly as it can still be known.
    #[inline(always)]
    fn post_event(&self, account: &Account, event: Event, seconds: impl FnOnce() -> f64) -> io::Result<()> {
        self.observe(account, event.moment)?;
        let sets_a_high = event.change == Change::Made && account.tally.is_at_a_high();
        event.post_to(account.tally, account.gauge);
        if sets_a_high { self.mark_high(account, event.moment, seconds()) } else { Ok(()) }
    }

    #[inline(never)]
    pub(in crate::ledger) fn post_journal(&self) -> io::Result<()> {
        if self.header.clock.awaits_stamp() {
            self.stamp();
        }
        let (_posting, journal) = (self.posting.lock(), self.journal);
        // So that the cache misses overlap.
        journal.pending().filter_map(|(_, event)| self.get(event.tally)).for_each(|account| prefetch(account.tally));
        for (number, event) in journal.pending() {
            let account = self.get(event.tally).ok_or(io::ErrorKind::NotFound)?;
            journal.hand_over(number, account.tally, account.gauge, || {
                self.post_event(account, event, || event.seconds)
            })?;
        }
        Ok(())
    }

    #[cold]
    fn mark_high(&self, account: &Account, moments: u64, seconds: f64) -> io::Result<()> {
        account.latest_high.store(moments, Relaxed);
        if account.tally.live_count().is_power_of_two() {
            self.has_doubled.store(true, Relaxed);
        }
        if account.highs.get().is_none() && !self.book.lock().is_full() {
            let highs = self.book.lock().writer.highs(account.index)?;
            account.highs.get_or_init(|| highs);
        }
        account.highs.get().inspect(|highs| highs.mark(account.tally, moments, seconds));
        Ok(())
    }

    pub(in crate::ledger) fn post(&self, account: &Account, change: impl FnOnce(&Tally, &Gauge)) -> io::Result<()> {
        let _posting = self.posting.lock();
        self.observe(account, self.header.clock.moments())?;
        change(account.tally, account.gauge);
        Ok(())
    }

    #[inline(always)]
    pub(in crate::ledger) fn post_free(
        &self,
        account: &Account,
        freed: &LiveResource,
        is_collected: bool,
    ) -> io::Result<()> {
        let _posting = self.posting.lock();
        self.post_event(account, self.end_of(freed, is_collected), self.seconds)
    }

    #[inline(always)]
    pub(in crate::ledger) fn end_of(&self, freed: &LiveResource, is_collected: bool) -> Event {
        let (moment, change) =
            (self.header.clock.moments(), if is_collected { Change::Collected } else { Change::Freed });
        Event { tally: freed.account, change, bytes: freed.bytes(), moment, age: freed.age_at(moment), seconds: 0.0 }
    }

    #[inline]
    pub(in crate::ledger) fn birth_of(&self, resource: &LiveResource) -> u64 {
        let now = self.header.clock.moments();
        now.wrapping_sub(resource.age_at(now).into())
    }

    #[inline]
    pub(in crate::ledger) fn advance(&self, moments: u64, now: f64) -> u64 {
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
}
