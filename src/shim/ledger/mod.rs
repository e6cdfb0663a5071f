//! What is alive and who owns it. Safe code over plain events, which keeps the record true after each of them.
//!
//! Locks are taken in this order: contexts, owners, failures or holders; a shard of the live table; a lane; the book.

#![forbid(unsafe_code)]

mod accounts;
mod book;
mod contexts;
mod failures;
mod holders;
mod live;
mod mappings;
mod objects;
mod owners;
mod refusals;
mod since;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use culeak_record::layout::{Gauge, Header};
use culeak_record::{Amount, Note, Role, SiteId, Writer};

pub use self::accounts::{Account, Pace};
use self::accounts::{LANES, Lane};
use self::book::Book;
pub use self::book::{Call, Frame, SourceFrame, Stack};
pub use self::contexts::{Context, Contexts};
pub use self::failures::Shortage;
use self::live::LiveTable;
pub use self::live::{ContextId, Entry, Key, Space};
pub use self::mappings::{Link, Mappings};
pub use self::owners::OwnerId;
use crate::guest::Lock;

pub type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

pub struct Ledger {
    pub header: &'static Header,
    /// The exact time. Events bring a rough one, which is cheaper.
    seconds: fn() -> f64,
    book: Lock<Book>,
    stamping: Lock<()>,
    lanes: Box<[Lane]>,
    accounts: boxcar::Vec<&'static Account>,
    gauges: boxcar::Vec<(Option<u32>, &'static Gauge)>,
    live: LiveTable,
    numbers: AtomicU64,
    pub contexts: Contexts,
    pub mappings: Lock<Mappings>,
    objects: Lock<objects::Objects>,
    owners: Lock<owners::Owners>,
    failures: failures::Failures,
    refusals: Lock<refusals::Refusals>,
    holders: Lock<holders::Holders>,
}

#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub key: Key,
    pub bytes: u64,
    /// The context whose end takes it along.
    pub context: ContextId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Freed,
    /// A shutdown gave it back, which does not count as the program freeing it.
    Reclaimed,
}

/// Out of the table while the real free runs, because another thread may be given the same address at once.
#[must_use]
pub struct Withdrawn {
    entry: Entry,
    ending: Ending,
    pub account: &'static Account,
}

impl Withdrawn {
    /// An ordinary free is counted before the real one too, so that the next owner of the memory makes no false peak.
    #[inline]
    pub fn is_counted(&self) -> bool {
        self.ending == Ending::Freed && !self.entry.is_reclaimed()
    }

    #[inline]
    fn amount(&self) -> Amount {
        Amount::one(self.entry.bytes())
    }
}

impl Ledger {
    pub fn new(writer: Writer, seconds: fn() -> f64) -> Self {
        let (stamping, accounts, gauges, live, numbers, contexts) = Default::default();
        let (mappings, objects, owners, failures, refusals, holders) = Default::default();
        let (header, lanes) = (writer.header(), (0..LANES).map(|_| Lane::default()).collect());
        let book = Lock::new(Book::new(writer));
        Self {
            header,
            seconds,
            book,
            stamping,
            lanes,
            accounts,
            gauges,
            live,
            numbers,
            contexts,
            mappings,
            objects,
            owners,
            failures,
            refusals,
            holders,
        }
    }

    pub fn with_writer<T>(&self, work: impl FnOnce(&mut Writer) -> T) -> T {
        work(&mut self.book.lock().writer)
    }

    /// Each note is written once.
    pub fn note(&self, note: Note) -> io::Result<()> {
        self.book.lock().note(note)
    }

    /// `role` matters only the first time.
    pub fn site(&self, call: Call, role: Role, stack: &Stack) -> io::Result<&'static Account> {
        let site = self.book.lock().site(call, role, stack)?;
        self.account(site, call, role)
    }

    pub fn has_room_for_ordinary_frees(&self) -> bool {
        self.book.lock().has_room_for_ordinary_frees()
    }

    /// A key for something that the driver has no number for.
    pub fn fresh_key(&self, space: Space) -> Key {
        Key { space, id: self.numbers.fetch_add(1, Relaxed) + 1 }
    }

    /// Returns the account that took it.
    #[inline]
    pub fn make(
        &self,
        site: &'static Account,
        pace: &mut Pace,
        made: Resource,
        now: f64,
    ) -> io::Result<&'static Account> {
        let (account, born) = self.post_new(site, pace, Amount::one(made.bytes), now)?;
        if let Some(earlier) = self.live.insert(Entry::new(made.key, made.bytes, account.index, born, made.context)) {
            self.displace(earlier)?;
        }
        self.note_success(account.call, made.bytes);
        Ok(account)
    }

    /// Counts what a call took without making anything.
    pub fn charge(&self, site: &'static Account, taken: Resource) -> io::Result<()> {
        self.make(site, &mut Pace::default(), taken, (self.seconds)()).map(drop)
    }

    /// Counts a call that makes nothing.
    pub fn count(&self, site: &'static Account, pace: &mut Pace, amount: Amount, now: f64) -> io::Result<()> {
        self.post_new(site, pace, amount, now).map(drop)
    }

    #[inline]
    pub fn withdraw(&self, key: Key, ending: Ending) -> io::Result<Option<Withdrawn>> {
        let Some(entry) = self.live.remove(key) else { return Ok(None) };
        let withdrawn = Withdrawn { entry, ending, account: self.account_of(&entry)? };
        if withdrawn.is_counted() {
            self.post(withdrawn.account, |tally, gauge| tally.free(gauge, withdrawn.amount()))?;
        }
        Ok(Some(withdrawn))
    }

    /// The real free succeeded.
    #[inline]
    pub fn confirm(&self, withdrawn: &Withdrawn) -> io::Result<()> {
        match (withdrawn.ending, withdrawn.entry.is_reclaimed()) {
            (Ending::Freed, true) => self.post(withdrawn.account, |tally, _| tally.free_reclaimed(withdrawn.amount())),
            (Ending::Reclaimed, false) => self.post(withdrawn.account, |t, gauge| t.reclaim(gauge, withdrawn.amount())),
            _ => Ok(()),
        }
    }

    /// The real free failed.
    pub fn put_back(&self, withdrawn: &Withdrawn) -> io::Result<()> {
        if withdrawn.is_counted() {
            self.post(withdrawn.account, |tally, gauge| tally.restore(gauge, withdrawn.amount()))?;
        }
        self.live.insert(withdrawn.entry).map_or(Ok(()), |other| self.displace(other))
    }

    /// For what is known to be gone already.
    #[inline]
    pub fn end(&self, key: Key, ending: Ending) -> io::Result<()> {
        self.withdraw(key, ending)?.map_or(Ok(()), |withdrawn| self.confirm(&withdrawn))
    }

    /// Gives something live more bytes, or fewer, and returns how many it has.
    pub fn resize(&self, key: Key, change: i64, now: f64) -> io::Result<Option<u64>> {
        let resized = self.live.update(key, |entry| {
            let before = *entry;
            if !entry.is_reclaimed() {
                *entry = entry.with_bytes(entry.bytes().saturating_add_signed(change));
            }
            (before, entry.bytes())
        });
        let Some((before, bytes)) = resized else { return Ok(None) };
        let amount = Amount { count: 0, bytes: bytes.abs_diff(before.bytes()) };
        self.post(self.account_of(&before)?, |tally, gauge| {
            if change > 0 { tally.make(gauge, amount, now) } else { tally.free(gauge, amount) }
        })?;
        Ok(Some(bytes))
    }

    pub fn find(&self, key: Key) -> Option<(Entry, &'static Account)> {
        let entry = self.live.update(key, |entry| *entry)?;
        Some((entry, self.account_of(&entry).ok()?))
    }

    pub fn set_freed_at(&self, key: Key, site: SiteId) {
        self.live.set_freed_at(key, site);
    }

    /// The same address cannot be handed out twice, so the earlier one was freed by a route that we do not see. If it went
    /// with its context instead, it stays live.
    #[cold]
    fn displace(&self, earlier: Entry) -> io::Result<()> {
        if earlier.is_reclaimed() {
            return Ok(());
        }
        self.post(self.account_of(&earlier)?, |tally, gauge| tally.free(gauge, Amount::one(earlier.bytes())))
    }

    #[inline]
    fn account_of(&self, entry: &Entry) -> io::Result<&'static Account> {
        self.accounts.get(entry.account as usize).copied().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
