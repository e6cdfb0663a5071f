//! Records a free, in two steps around the real one.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use culeak_record::Kind;

use super::Recorder;
use crate::ledger::{Ending, Key, OwnerId, Resource, Withdrawn};
use crate::measure::DEINITIALIZED;
use crate::stack::Phase;

#[linkme::distributed_slice(crate::loader::SYMBOLS)]
static SYMBOLS: &[&str] = &["exit"];

/// A second free can name the first only if that one's stack was taken, which doubles the cost of an allocation.
const TRACED_FREES_PER_SITE: u32 = 64;

pub enum Freeing {
    Resource(Withdrawn),
    Part(OwnerId, Resource),
    Unknown,
}

impl Freeing {
    /// Whether anything is left to do if the real free succeeds.
    #[inline]
    pub fn awaits_success(&self) -> bool {
        matches!(self, Self::Resource(withdrawn) if !withdrawn.is_counted())
    }
}

impl Recorder<'_> {
    /// What an interpreter frees as it shuts down, the program never freed.
    #[inline(always)]
    pub fn ending(&mut self) -> Ending {
        let by_python = self.ending_by_python();
        let has_julia = self.unwinder.latest_code_map().julia.is_some();
        if has_julia && by_python != Ending::Reclaimed {
            self.ending_in_julia().unwrap_or(by_python)
        } else {
            by_python
        }
    }

    /// `None` where it would take a walk of the stack to tell.
    #[inline(always)]
    pub(super) fn ending_outside_julia(&self) -> Option<Ending> {
        self.unwinder.latest_code_map().julia.is_none().then(|| self.ending_by_python())
    }

    #[inline(always)]
    fn ending_by_python(&self) -> Ending {
        match self.unwinder.latest_code_map().python.as_ref().map(|python| python.phase()) {
            Some(Phase::ShuttingDown) => Ending::Reclaimed,
            Some(Phase::Collecting) => Ending::Collected,
            Some(Phase::Running | Phase::Gone) | None => Ending::Freed,
        }
    }

    #[inline(never)]
    fn ending_in_julia(&mut self) -> Option<Ending> {
        if self.unwinder.is_in_julias_shutdown() {
            return Some(Ending::Reclaimed);
        }
        self.unwinder.latest_code_map().julia_thread()?.is_in_finalizer().then_some(Ending::Collected)
    }

    #[inline]
    pub fn begin_free(&mut self, function: &'static str, key: Key) -> io::Result<Freeing> {
        let ending = self.ending();
        let Some(withdrawn) = self.ledger.resources.withdraw(key, ending)? else {
            let part = self.ledger.owners.remove_part(key)?;
            return Ok(part.map_or(Freeing::Unknown, |(owner, part)| Freeing::Part(owner, part)));
        };
        let account = withdrawn.account;
        if account.is_segment() {
            self.end_orphan_at(key.id, ending)?;
        } else if account.traced_frees.load(Relaxed) < TRACED_FREES_PER_SITE
            && account.is_programs()
            && !account.operation.kind.is_block()
        {
            account.traced_frees.fetch_add(1, Relaxed);
            if self.ledger.book.lock().has_room_for_ordinary_frees() {
                let site = self.site(Kind::Free, function, account.operation.device)?.site;
                self.ledger.resources.set_freed_at(key, site);
            }
        }
        Ok(Freeing::Resource(withdrawn))
    }

    /// Returns whether the free counts.
    pub fn finish_free(
        &mut self,
        function: &'static str,
        key: Key,
        freeing: &Freeing,
        status: i32,
    ) -> io::Result<bool> {
        let counts = self.counts_as_freed(status);
        match freeing {
            Freeing::Resource(withdrawn) if counts => self.ledger.resources.confirm(withdrawn)?,
            Freeing::Resource(withdrawn) => self.ledger.resources.put_back(withdrawn)?,
            Freeing::Part(owner, part) if !counts => self.ledger.owners.add_part(*owner, *part, self.now)?,
            Freeing::Part(..) | Freeing::Unknown => {}
        }
        if !counts {
            self.refused(function, key, status)?;
        }
        Ok(counts)
    }

    /// A destructor that runs after the driver has shut down did all that it could.
    pub fn counts_as_freed(&mut self, status: i32) -> bool {
        status == 0
            || self.session.has_reset.load(Relaxed)
            || self.local.driver.has_shut_down()
            || status == DEINITIALIZED && self.is_exiting()
    }

    pub fn refused(&mut self, function: &'static str, key: Key, status: i32) -> io::Result<()> {
        if self.ending() == Ending::Reclaimed {
            return Ok(());
        }
        let device = self.current_context().map(|context| context.device);
        let site = self.site(Kind::Free, function, device)?.site;
        self.ledger.refusals.add(site, key, status)
    }

    pub fn is_exiting(&mut self) -> bool {
        let modules = self.unwinder.code_map().modules.clone();
        let mut exits = modules.list.iter().filter_map(|module| module.definition("exit"));
        exits.any(|exit| self.unwinder.is_called_from(&exit.range))
    }
}
