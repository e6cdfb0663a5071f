//! Measures what a call took from the device, and samples the totals now and then.

use std::io;

use culeak_record::Kind;

use super::{Place, Recorder};
use crate::guest::{SMALL_STACK, Scope, on_own_stack};
use crate::ledger::{Resource, Space};
use crate::measure::sample_host;
use crate::startup;

/// Handles are used again, and a JIT makes kernels without end.
const MOST_FIRST_USES: usize = 1 << 16;

/// The bytes in use on a device that no site accounts for, just before a call.
#[derive(Clone, Copy)]
pub struct Reading {
    kind: Kind,
    device: u32,
    untracked: i64,
    /// The figure is this process's alone. Without NVML it is the whole device's.
    pub is_own: bool,
    activity_of_others: u64,
}

impl Recorder<'_> {
    pub fn begin_measuring(&mut self, kind: Kind, device: Option<u32>) -> Option<Reading> {
        self.session.schedule.may_measure(kind, self.now).then(|| self.read(kind, device?))?
    }

    /// `None` if another thread may have had a hand in it.
    pub fn cost_since(&mut self, before: Option<Reading>) -> Option<u64> {
        let (before, after) = (before?, self.read(before?.kind, before?.device)?);
        let is_comparable = (before.is_own, before.activity_of_others) == (after.is_own, after.activity_of_others);
        let cost = is_comparable.then(|| after.untracked.saturating_sub(before.untracked).max(0) as u64);
        if cost > Some(0) && before.is_own {
            self.session.schedule.reward(before.kind);
        }
        cost
    }

    /// Whether this thread has yet to use the handle in this way, in the current context.
    pub fn is_first_use(&self, function: &'static str, handle: u64) -> bool {
        !self.local.first_uses.contains(&self.local.use_key(self.ledger, function, handle))
    }

    pub fn note_use(&mut self, function: &'static str, handle: u64) {
        if self.local.first_uses.len() == MOST_FIRST_USES {
            self.local.first_uses.clear();
        }
        self.local.first_uses.insert(self.local.use_key(self.ledger, function, handle));
    }

    /// The driver keeps such memory until the context ends.
    pub fn charge(&mut self, function: &'static str, place: Place, bytes: u64) -> io::Result<()> {
        let site = self.site(Kind::Cost, function, place.device)?;
        self.ledger
            .charge(site, Resource { key: self.ledger.fresh_key(Space::Numbered), bytes, context: place.context })
    }

    #[inline]
    pub(super) fn sample_if_due(&mut self) -> io::Result<()> {
        let schedule = &self.session.schedule;
        // While a plan or a handle is being made, what it has allocated is not yet in the books.
        if schedule.is_sample_due(self.now) && !matches!(self.scope, Scope::Owner(_)) && schedule.claim_sample(self.now)
        {
            return on_own_stack(SMALL_STACK, || self.sample());
        }
        Ok(())
    }

    pub(super) fn sample(&mut self) -> io::Result<()> {
        let seconds = startup::seconds();
        for device in self.session.devices.all().filter(|device| !device.words.is_closed()) {
            device.sample(&self.local.driver, self.ledger, seconds);
        }
        sample_host(self.ledger, seconds);
        self.ledger.header.seconds.set(seconds.max(self.ledger.header.seconds.get()));
        self.session.catch_up(self.unwinder.atlas())
    }

    fn read(&mut self, kind: Kind, ordinal: u32) -> Option<Reading> {
        let (device, driver, started) = (self.session.devices.get(ordinal)?, self.local.driver, startup::seconds());
        let activity_of_others = self.thread.activity_of_others()?;
        let (used, is_own) = on_own_stack(SMALL_STACK, || {
            let whole = || driver.memory().filter(|_| driver.current_device() == Some(ordinal));
            let own = device.own_bytes().map(|bytes| (bytes, true));
            own.or_else(|| whole().map(|(free, total)| (total.saturating_sub(free), false)))
        })?;
        let untracked = (used as i64).wrapping_sub(self.ledger.held(Some(ordinal)) as i64);
        self.session.schedule.charge(kind, startup::seconds() - started);
        let is_undisturbed = self.thread.activity_of_others() == Some(activity_of_others);
        is_undisturbed.then_some(Reading { kind, device: ordinal, untracked, is_own, activity_of_others })
    }
}
