//! Measures what a call took from the device, and samples the totals now and then.

use std::io;

use culeak_record::Kind;

use super::{Place, Recorder, Scope};
use crate::guest::{clock, on_own_stack};
use crate::ledger::{Resource, Space, stream};
use crate::measure::{Device, Purpose, Tracked};

/// Handles are used again, and a JIT makes kernels without end.
const MOST_FIRST_USES: usize = 1 << 16;

const USUAL_HEAP_BYTES: u64 = 8 << 20;

/// The bytes in use on a device that no site accounts for, just before a call.
#[derive(Clone, Copy)]
pub struct Baseline {
    kind: Kind,
    device: u32,
    untracked: i64,
    /// The figure is this process's alone. Without NVML it is the whole device's.
    pub is_own: bool,
    activity_of_others: u64,
}

impl Recorder<'_> {
    pub fn begin_measuring(&mut self, kind: Kind, device: Option<u32>) -> Option<Baseline> {
        self.begin_measuring_if(kind, device, false)
    }

    /// `is_likely` says whether this call is bound to have a cost, whatever others of its kind had.
    pub fn begin_measuring_if(&mut self, kind: Kind, device: Option<u32>, is_likely: bool) -> Option<Baseline> {
        let device = device?;
        if !self.session.budgets.allow_cost(kind, self.now, is_likely) {
            return None;
        }
        // This reading may have shown that there is no time for the second.
        self.read(kind, device).filter(|_| self.session.budgets.allow(Purpose::Cost, self.now))
    }

    /// What a launch reserved for its kernel's local arrays, given the stack's size before it. This takes no measurement,
    /// so it holds without NVML, beside other threads, and when the time for measuring is used up.
    pub fn cost_of_stack(&self, kernel: u64, device: u32, before: u64) -> Option<u64> {
        let driver = &self.local.driver;
        let rise = driver.stack_bytes()?.checked_sub(before).filter(|&rise| rise != 0)?;
        // Another thread's launch may have raised it.
        if driver.local_bytes(kernel, device).is_some_and(|needed| needed <= before) {
            return None;
        }
        rise.checked_mul(driver.resident_threads(device)?)
    }

    /// `None` if another thread may have had a hand in it.
    pub fn cost_since(&mut self, before: Option<Baseline>) -> Option<u64> {
        self.change_since(before).map(|change| change.max(0) as u64)
    }

    /// The same for a call that may give memory back. If it did, that is taken off the earlier costs.
    pub fn cost_or_return_since(&mut self, before: Option<Baseline>) -> io::Result<Option<u64>> {
        let (Some(change), Some(before)) = (self.change_since(before), before) else { return Ok(None) };
        if change < 0 && before.is_own {
            self.ledger.costs.give_back(before.device, change.unsigned_abs(), self.now)?;
            // What was undone can be taken again, by a use that is not the first.
            self.ledger.contexts.forget_uses();
        }
        Ok(Some(change.max(0) as u64))
    }

    fn change_since(&mut self, before: Option<Baseline>) -> Option<i64> {
        let (before, after) = (before?, self.read(before?.kind, before?.device)?);
        let is_comparable = (before.is_own, before.activity_of_others) == (after.is_own, after.activity_of_others);
        let change = is_comparable.then(|| after.untracked.saturating_sub(before.untracked));
        self.session.budgets.note_cost(before.kind, change.filter(|_| before.is_own).unwrap_or(0).unsigned_abs());
        change
    }

    /// Whether this thread has yet to use the handle in this way, in the current context.
    pub fn is_first_use(&self, function: &'static str, handle: u64) -> bool {
        !self.local.first_uses.contains_key(&self.local.use_key(self.ledger, function, handle))
    }

    pub fn note_use(&mut self, function: &'static str, handle: u64) {
        if self.local.first_uses.len() == MOST_FIRST_USES {
            self.local.first_uses.clear();
        }
        self.local.first_uses.insert(self.local.use_key(self.ledger, function, handle), self.ledger.contexts.unloads());
    }

    /// The driver keeps such memory until the context ends, or a library is unloaded or a limit lowered.
    pub fn charge(&mut self, function: &'static str, place: Place, bytes: u64) -> io::Result<()> {
        let site = self.site(Kind::Cost, function, place.device)?;
        let is_heap = |heap: u64| (bytes / 2..=bytes).contains(&heap);
        if bytes > USUAL_HEAP_BYTES && self.local.driver.heap_bytes().is_some_and(is_heap) {
            self.ledger.book.lock().label(site.site, "cause", "heap")?;
        }
        let taken = Resource { key: self.ledger.resources.fresh_key(Space::Numbered), bytes, context: place.context };
        place.device.inspect(|&device| self.ledger.costs.note(device, taken.key));
        self.ledger.make(site, taken, clock::seconds())
    }

    #[inline]
    pub fn sample_if_due(&mut self) -> io::Result<()> {
        let budgets = &self.session.budgets;
        // While a plan or a handle is being made, what it has allocated is not yet in the books.
        if budgets.is_sample_due(self.now) && !matches!(self.scope, Scope::Owner(_)) && budgets.claim_sample(self.now) {
            return on_own_stack(|| self.sample());
        }
        Ok(())
    }

    fn sample(&mut self) -> io::Result<()> {
        let (seconds, budgets) = (clock::seconds(), &self.session.budgets);
        self.end_what_closed_descriptors_kept(usize::MAX)?;
        // All or none, so that the first device does not use up the time of the others.
        if budgets.allow(Purpose::Sample, self.now) {
            for device in self.session.devices.all().filter(|device| !device.words.is_closed()) {
                self.ask_for_sample(device, Purpose::Sample);
            }
        }
        if budgets.allow(Purpose::Host, self.now) {
            budgets.spend(Purpose::Host, || self.session.sample_host(seconds));
        }
        self.ledger.header.seconds.set(seconds.max(self.ledger.header.seconds.get()));
        if budgets.allow(Purpose::Names, self.now) {
            budgets.spend(Purpose::Names, || self.session.write_names())?;
        }
        self.session.write_notes(self.unwinder.code_map())
    }

    /// Returns the driver's figure, if there was time to ask for it.
    pub(super) fn sample_device(&self, device: &Device, purpose: Purpose) -> Option<u64> {
        if !self.session.budgets.allow(purpose, self.now) {
            device.words.carry_forward(self.ledger.accounts.held(Some(device.ordinal)));
            return None;
        }
        self.ask_for_sample(device, purpose)
    }

    fn ask_for_sample(&self, device: &Device, purpose: Purpose) -> Option<u64> {
        self.session.budgets.spend(purpose, || {
            // A record that is full lacks only these corrections.
            let _ = self.settle_graph_reserve(device.ordinal);
            let (activity, own_bytes) = (self.thread.activity_of_others(), device.own_bytes());
            let shortfall =
                own_bytes.map_or(0, |own| self.ledger.accounts.held(Some(device.ordinal)).saturating_sub(own));
            // NVML leaves out what only a descriptor keeps.
            let is_comparable = activity.is_some()
                && activity == self.thread.activity_of_others()
                && !self.ledger.mappings.lock().has_descriptors();
            if shortfall > 0 && is_comparable {
                let _ = self.ledger.costs.give_back(device.ordinal, shortfall, self.now);
            }
            self.write_sample(device, own_bytes);
            own_bytes
        })
    }

    /// `own_bytes` is the driver's figure as of now.
    pub(super) fn write_sample(&self, device: &Device, own_bytes: Option<u64>) {
        let (accounts, ordinal) = (self.ledger.accounts, Some(device.ordinal));
        let tracked = Tracked { bytes: accounts.held(ordinal), gauge: accounts.gauge(ordinal) };
        own_bytes.inspect(|own| stream::log(format_args!("device {}", own.saturating_sub(tracked.bytes))));
        device.sample(own_bytes, &self.local.driver, tracked, clock::seconds());
    }

    fn read(&mut self, kind: Kind, ordinal: u32) -> Option<Baseline> {
        let (device, driver) = (self.session.devices.get(ordinal)?, self.local.driver);
        let activity_of_others = self.thread.activity_of_others()?;
        let ask = || {
            if let Some(own_bytes) = device.own_bytes() {
                return Some((own_bytes, true));
            }
            let (free, total) = driver.memory().filter(|_| driver.current_device() == Some(ordinal))?;
            Some((total.saturating_sub(free), false))
        };
        let (used, is_own) = on_own_stack(|| self.session.budgets.spend(Purpose::Cost, ask))?;
        let untracked = (used as i64).wrapping_sub(self.ledger.accounts.held(Some(ordinal)) as i64);
        let is_undisturbed = self.thread.activity_of_others() == Some(activity_of_others);
        is_undisturbed.then_some(Baseline { kind, device: ordinal, untracked, is_own, activity_of_others })
    }
}
