//! Records what a call made, or that it failed for lack of memory.

use std::io;

use culeak_record::Kind;

use super::{Place, Recorder, Scope};
use crate::guest::on_own_stack;
use crate::ledger::{Account, Key, Resource, Shortage};
use crate::measure::{Device, Purpose};

/// A pool may take several segments before it cuts a block from each.
pub(super) const SEGMENT_SEARCHES: u32 = 256;

impl Recorder<'_> {
    #[inline]
    pub fn made(&mut self, kind: Kind, function: &'static str, place: Place, key: Key, bytes: u64) -> io::Result<()> {
        let resource = Resource { key, bytes, context: place.context };
        if kind.is_memory() {
            place.mark_used();
            self.local.segment_searches = SEGMENT_SEARCHES;
            self.ledger.segments.note_new_memory();
        }
        match self.scope {
            Scope::Owner(owner) if kind.occupies_device() => self.ledger.owners.add_part(owner, resource, self.now),
            _ => {
                let site = self.site(kind, function, place.device)?;
                self.ledger.make(site, resource, self.now)
            }
        }
    }

    #[cold]
    pub fn failed(&mut self, kind: Kind, function: &'static str, place: Place, bytes: Option<u64>) -> io::Result<()> {
        if let Scope::Owner(owner) = self.scope
            && kind != Kind::Context
        {
            // The library may make do with less. If not, its own call fails, and that is the one to report.
            self.ledger.owners.replace_refused_bytes(owner, bytes);
            return Ok(());
        }
        let site = self.site(kind, function, place.device)?;
        let device = place.device.and_then(|ordinal| self.session.devices.get(ordinal));
        let pool_limit = device.filter(|_| function.contains("Async")).and_then(Device::pool_limit);
        self.fail_at(site, |shortage| {
            let had_room = shortage.free_bytes.zip(bytes).is_some_and(|(free, bytes)| free >= bytes);
            Shortage { requested_bytes: bytes, limit_bytes: pool_limit.filter(|_| had_room), ..shortage }
        })
    }

    pub fn fail_at(&mut self, site: &Account, amend: impl FnOnce(Shortage) -> Shortage) -> io::Result<()> {
        on_own_stack(|| {
            let device = site.operation.device.and_then(|ordinal| self.session.devices.get(ordinal));
            let device = device.filter(|_| !site.operation.kind.is_pinned());
            let (budgets, earlier) = (&self.session.budgets, self.ledger.failures.latest_shortage(site));
            let shortage = match device.filter(|_| budgets.allow_failure(self.now, earlier.is_none())) {
                Some(device) => budgets.spend(Purpose::Failure, || self.shortage_on(device)),
                None => earlier.unwrap_or_default(),
            };
            let held_finalizers = self.unwinder.code_map().julia_thread().is_some_and(|on| on.holds_finalizers_back());
            self.ledger.failures.add(site, amend(Shortage { held_finalizers, ..shortage }))
        })
    }

    fn shortage_on(&self, device: &Device) -> Shortage {
        let occupancy = device.occupancy(&self.local.driver, self.has_context_on(device.ordinal));
        let idle_bytes = match (self.ledger.failures.idle_in_segments(Some(device.ordinal)), occupancy.pool_idle_bytes)
        {
            (None, 0) => None,
            (in_segments, in_pools) => Some(in_segments.unwrap_or(0).saturating_add(in_pools)),
        };
        Shortage {
            free_bytes: occupancy.free_bytes,
            own_bytes: occupancy.own_bytes,
            other_process_bytes: occupancy.other_process_bytes,
            idle_bytes,
            ..Shortage::default()
        }
    }
}
