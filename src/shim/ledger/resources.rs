//! What is alive: each resource is made, perhaps resized, and ended, and every step is posted to its site's account.
//!
//! A free takes two steps. The resource is withdrawn before the real call, since another thread may be given the same
//! address at once. Afterwards the free is confirmed, or the resource is put back.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use culeak_record::{Amount, SiteId};

use super::accounts::{Account, Accounts};
use super::live::{ContextId, Key, LiveResource, LiveTable, Space};
use super::stream;

pub struct Resources {
    pub(super) accounts: Accounts,
    pub(super) live: LiveTable,
    numbers: AtomicU64,
    /// Counts the segments that have ended, other than those that were blocks themselves.
    pub(super) ended_segments: AtomicU64,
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
    /// A garbage collector freed it for the program.
    Collected,
    /// A shutdown gave it back, which does not count as the program freeing it.
    Reclaimed,
}

/// Out of the table while the real free runs.
#[must_use]
pub struct Withdrawn {
    entry: LiveResource,
    ending: Ending,
    pub account: &'static Account,
}

impl Withdrawn {
    /// An ordinary free is counted before the real one too, so that the next owner of the memory makes no false peak.
    #[inline]
    pub fn is_counted(&self) -> bool {
        self.ending != Ending::Reclaimed && !self.entry.is_reclaimed()
    }

    #[inline]
    fn amount(&self) -> Amount {
        Amount::one(self.entry.bytes())
    }
}

impl Resources {
    pub(super) fn new(accounts: Accounts) -> Self {
        Self { accounts, live: LiveTable::default(), numbers: AtomicU64::new(0), ended_segments: AtomicU64::new(0) }
    }

    /// A key for something that the driver has no number for.
    pub fn fresh_key(&self, space: Space) -> Key {
        Key { space, id: self.numbers.fetch_add(1, Relaxed) + 1 }
    }

    #[inline(always)]
    pub(super) fn make(&self, site: &'static Account, made: Resource, now: f64) -> io::Result<()> {
        stream::log_made(made.key, || site.site.0, made.bytes);
        let born = self.accounts.post_new(site, Amount::one(made.bytes), now)?;
        if let Some(earlier) = self.live.insert(LiveResource::new(made.key, made.bytes, site.index, born, made.context))
        {
            self.displace(earlier)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn withdraw(&self, key: Key, ending: Ending) -> io::Result<Option<Withdrawn>> {
        let Some(entry) = self.live.remove(key) else { return Ok(None) };
        stream::log_ended(key, ending);
        let withdrawn = Withdrawn { entry, ending, account: self.account_of(&entry)? };
        self.note_end(withdrawn.account);
        if withdrawn.is_counted() {
            self.accounts.post_free(withdrawn.account, &entry, ending == Ending::Collected)?;
        }
        Ok(Some(withdrawn))
    }

    /// The real free succeeded.
    #[inline(never)]
    pub fn confirm(&self, withdrawn: &Withdrawn) -> io::Result<()> {
        match (withdrawn.ending, withdrawn.entry.is_reclaimed()) {
            (Ending::Freed | Ending::Collected, true) => self.accounts.post(withdrawn.account, |tally, _| {
                tally.free_reclaimed(withdrawn.amount());
                tally.remove_birth(self.accounts.birth_of(&withdrawn.entry));
            }),
            (Ending::Reclaimed, false) => {
                self.accounts.post(withdrawn.account, |t, gauge| t.reclaim(gauge, withdrawn.amount()))
            }
            _ => Ok(()),
        }
    }

    /// The real free failed.
    pub fn put_back(&self, withdrawn: &Withdrawn) -> io::Result<()> {
        if withdrawn.is_counted() {
            self.accounts.post(withdrawn.account, |tally, gauge| {
                tally.restore(gauge, withdrawn.amount());
                tally.add_birth(self.accounts.birth_of(&withdrawn.entry));
            })?;
        }
        self.live.insert(withdrawn.entry).map_or(Ok(()), |other| self.displace(other))
    }

    /// For what is known to be gone already.
    #[inline(always)]
    pub fn end(&self, key: Key, ending: Ending) -> io::Result<()> {
        match self.withdraw(key, ending)? {
            Some(withdrawn) if !withdrawn.is_counted() => self.confirm(&withdrawn),
            _ => Ok(()),
        }
    }

    /// Gives something live more bytes, or fewer, and returns how many it has.
    pub fn resize(&self, key: Key, change: i64, now: f64) -> io::Result<Option<u64>> {
        stream::log(format_args!("resize {key} {change}"));
        let resized = self.live.update(key, |entry| {
            let before = *entry;
            if !entry.is_reclaimed() {
                *entry = entry.with_bytes(entry.bytes().saturating_add_signed(change));
            }
            (before, entry.bytes())
        });
        let Some((before, bytes)) = resized else { return Ok(None) };
        let amount = Amount { count: 0, bytes: bytes.abs_diff(before.bytes()) };
        self.accounts.post(self.account_of(&before)?, |tally, gauge| {
            if change > 0 { tally.make(gauge, amount, now) } else { tally.free(gauge, amount) }
        })?;
        Ok(Some(bytes))
    }

    pub fn find(&self, key: Key) -> Option<(LiveResource, &'static Account)> {
        let entry = self.live.update(key, |entry| *entry)?;
        Some((entry, self.account_of(&entry).ok()?))
    }

    pub fn set_freed_at(&self, key: Key, site: SiteId) {
        self.live.set_freed_at(key, site);
    }

    /// The same address cannot be handed out twice, so the earlier one was freed by a route that we do not see. If it went
    /// with its context instead, it stays live.
    #[cold]
    fn displace(&self, earlier: LiveResource) -> io::Result<()> {
        let account = self.account_of(&earlier)?;
        self.note_end(account);
        if earlier.is_reclaimed() { Ok(()) } else { self.accounts.post_free(account, &earlier, false) }
    }

    #[inline]
    fn note_end(&self, account: &Account) {
        if account.is_segment() {
            self.ended_segments.fetch_add(1, Relaxed);
        }
    }

    #[inline]
    pub(super) fn account_of(&self, entry: &LiveResource) -> io::Result<&'static Account> {
        self.accounts.get(entry.account).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
