//! Records what a call made, or that it failed for lack of memory.

use std::io;

use culeak_record::Kind;

use super::{Place, Recorder};
use crate::guest::{Scope, on_own_stack};
use crate::ledger::{Account, Key, Resource, Shortage};
use crate::measure::Purpose;

/// A pool may take several segments before it cuts a block from each.
const SEGMENT_SEARCHES: u32 = 256;

impl Recorder<'_> {
    #[inline]
    pub fn made(&mut self, kind: Kind, function: &'static str, place: Place, key: Key, bytes: u64) -> io::Result<()> {
        let resource = Resource { key, bytes, context: place.context };
        if kind.is_memory() {
            place.mark_used();
            self.local.segment_searches = SEGMENT_SEARCHES;
        }
        match self.scope {
            Scope::Owner(owner) if kind.occupies_device() => self.ledger.add_part(owner, resource, self.now),
            _ => {
                let site = self.site(kind, function, place.device)?;
                self.ledger.make(site, &mut self.local.pace, resource, self.now).map(drop)
            }
        }
    }

    #[cold]
    pub fn failed(&mut self, kind: Kind, function: &'static str, place: Place, bytes: Option<u64>) -> io::Result<()> {
        if let Scope::Owner(owner) = self.scope
            && kind != Kind::Context
        {
            // The library may make do with less. If not, its own call fails, and that is the one to report.
            self.ledger.replace_refused_bytes(owner, bytes);
            return Ok(());
        }
        let site = self.site(kind, function, place.device)?;
        self.fail_at(site, |shortage| Shortage { requested_bytes: bytes, ..shortage })
    }

    pub fn fail_at(&mut self, site: &Account, amend: impl FnOnce(Shortage) -> Shortage) -> io::Result<()> {
        on_own_stack(|| {
            let device = site.call.device.and_then(|ordinal| self.session.devices.get(ordinal));
            let device = device.filter(|_| site.call.kind != Kind::Pinned);
            let (budgets, earlier) = (&self.session.budgets, self.ledger.latest_shortage(site));
            let shortage = match device.filter(|_| budgets.allow_failure(self.now, earlier.is_none())) {
                Some(device) => budgets.spend(Purpose::Failure, || device.shortage(&self.local.driver, self.ledger)),
                None => earlier.unwrap_or_default(),
            };
            self.ledger.fail(site, amend(shortage))
        })
    }
}
