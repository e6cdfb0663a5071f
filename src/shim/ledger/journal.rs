//! The quick way for a pool's blocks: an event goes into the live table and the record's journal, and is posted later.
//!
//! What appends here never waits, allocates or calls the system. Where that would be needed it changes nothing and returns
//! `None`, and the caller takes the ordinary way. That begins with [`Ledger::catch_up`], so the rest of the ledger finds
//! every earlier event posted, and need not know of the journal.

use std::io;

use culeak_record::layout::{Change, Event};

use super::live::LiveResource;
use super::{ContextId, Ending, Key, Ledger, stream};

/// What is left to do after an append.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upkeep {
    Nothing,
    CatchUp,
}

impl Upkeep {
    #[inline]
    fn if_so(is_due: bool) -> Self {
        if is_due { Self::CatchUp } else { Self::Nothing }
    }
}

impl Ledger {
    /// `account` is the index of a block's account.
    #[inline(always)]
    pub fn append_block(&self, account: u32, key: Key, bytes: u64, now: f64) -> Option<Upkeep> {
        let journal = Some(self.accounts.journal).filter(|_| !self.failures.await_success(bytes))?;
        let mut blocks = self.resources.live.try_lock_blocks().filter(|_| !journal.is_full())?;
        let vacancy = blocks.vacancy(key)?;
        stream::log_made(key, || self.accounts.get(account).map_or(0, |account| account.site.0), bytes);
        let (moment, has_new_tick) = self.header.clock.advance(1, now);
        vacancy.insert(LiveResource::new(key, bytes, account, moment.wrapping_sub(1), ContextId::NONE));
        journal.append(Event { tally: account, change: Change::Made, bytes, moment, age: 1, seconds: now });
        Some(Upkeep::if_so(has_new_tick || journal.is_full()))
    }

    #[inline(always)]
    pub fn append_free(&self, key: Key, ending: Ending) -> Option<Upkeep> {
        let journal = Some(self.accounts.journal).filter(|_| ending != Ending::Reclaimed)?;
        let mut blocks = self.resources.live.try_lock_blocks().filter(|_| !journal.is_full())?;
        let freed = blocks.occupant(key).filter(|entry| !entry.get().is_reclaimed())?.remove().0;
        stream::log_ended(key, ending);
        journal.append(self.accounts.end_of(&freed, ending == Ending::Collected));
        Some(Upkeep::if_so(journal.is_full()))
    }

    /// Posts the pending events. A tick that has begun gets its time and its survey.
    #[inline]
    pub fn catch_up(&self) -> io::Result<()> {
        if !self.accounts.journal.is_empty() {
            self.accounts.post_journal()?;
        }
        self.survivors.survey_if_due()
    }
}
