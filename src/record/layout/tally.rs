//! A site's counters and history, and a device's peak.
//!
//! An event touches only its own site's tally. The history of an idle site, and what it held at the device's peak, are
//! filled in when it is next touched, or by the reader.

use super::clock::{TICKS, same_tick, scale, ticks};
use super::{AmountWords, Maybe, Seconds, Word, words};
use crate::{Amount, Tick};

words! {
    /// The bytes in use on one device, by the tallies that name this gauge.
    pub struct Gauge {
        /// `None` for the kinds that occupy no device.
        pub(crate) device: Maybe,
        /// Counts blocks, and not the segments that hold them.
        pub(crate) in_use: Word,
        /// Counts segments, and not their blocks.
        pub held: Word,
        pub(crate) peak: Word,
        /// How many peaks there have been.
        pub(crate) epoch: Word,
        raised_seconds: Seconds,
        pub(crate) peak_seconds: Seconds,
        pub unexplained: Maybe,
        pub pool_idle: Word,
        pub(crate) unexplained_at_peak: Maybe,
        pub(crate) pool_idle_at_peak: Word,
        /// What `held` was when `pool_idle` was set.
        pub held_at_sample: Maybe,
        pub(crate) held_peak: Word,
    }

    /// One site's counters. In a record of 0.2.0 or earlier, a site for which threads contended has several.
    pub struct Tally {
        pub(crate) site: Word,
        pub(crate) gauge: Word,
        /// Whether the bytes count as the gauge's `in_use`, and as its `held`.
        pub(crate) is_in_use: Word,
        pub(crate) is_held: Word,
        pub(crate) live: AmountWords,
        pub(crate) reclaimed: AmountWords,
        pub total: AmountWords,
        pub(crate) peak: AmountWords,
        /// The gauge's epoch to which `at_peak` belongs.
        epoch: Word,
        pub(crate) at_peak: AmountWords,
        /// The moments that the history accounts for. The last of them lies in the `open` tick.
        observed: Word,
        open: TickWords,
        /// The moment of the latest allocation, plus one.
        pub(crate) last_made: Word,
        /// The sum of the moments at which the live objects were made.
        births: Word,
        /// The frees that a garbage collector made, and the moment of the first.
        pub(crate) collected: Word,
        pub(crate) first_collected: Word,
        /// The number of the latest event that came by way of the [journal](super::Journal).
        pub(super) latest_event: Word,
    }

    /// The words that an event adds to or takes from. Whatever else it changes can be done twice.
    pub(super) struct Sums {
        live: AmountWords,
        total: AmountWords,
        births: Word,
        collected: Word,
        in_use: Word,
    }

    #[derive(Default)]
    struct TickWords {
        floor: AmountWords,
        end_bytes: Word,
        allocations: Word,
    }

    /// The ticks before a tally's open one. A tally that was only ever touched in one tick has none.
    pub struct History {
        pub(crate) tally: Word,
        ticks: [TickWords; TICKS],
        /// For each tick, [`Tick::mean_birth`].
        mean_births: [Word; TICKS],
    }
}

impl Gauge {
    /// A peak is a moment just before a fall. Waiting for it lets a segment be recognised before it counts.
    #[inline]
    pub(crate) fn close_peak(&self) {
        if self.in_use.get() > self.peak.get() {
            self.peak_seconds.set(self.raised_seconds.get());
            self.unexplained_at_peak.set(self.unexplained.get());
            let taken_since = self.held_at_sample.get().map_or(0, |then| self.held.get().saturating_sub(then));
            self.pool_idle_at_peak.set(self.pool_idle.get().saturating_sub(taken_since));
            self.epoch.add(1);
            // Last, so that a reader does all of this again for a writer that was killed in the middle.
            self.peak.publish(self.in_use.get());
        }
    }
}

impl Sums {
    #[inline(always)]
    pub(super) fn save(&self, tally: &Tally, gauge: &Gauge) {
        self.live.set(tally.live.get());
        self.total.set(tally.total.get());
        self.births.set(tally.births.get());
        self.collected.set(tally.collected.get());
        self.in_use.set(gauge.in_use.get());
    }

    pub(super) fn restore(&self, tally: &Tally, gauge: &Gauge) {
        tally.live.set(self.live.get());
        tally.total.set(self.total.get());
        tally.births.set(self.births.get());
        tally.collected.set(self.collected.get());
        gauge.in_use.set(self.in_use.get());
    }
}

impl Tally {
    /// Whether [`Self::observe`] needs a history to reach this many moments.
    #[inline]
    pub fn closes_a_tick(&self, moments: u64) -> bool {
        let observed = self.observed.get();
        moments > observed && observed != 0 && !same_tick(observed, moments)
    }

    /// Accounts for the moments since the last event, at the level that it left. Comes before every change.
    #[inline]
    pub fn observe(&self, moments: u64, history: Option<&History>) {
        let observed = self.observed.get();
        if moments <= observed {
            return;
        }
        let level = Tick::level(self.live.get());
        let open = match history {
            Some(history) if self.closes_a_tick(moments) => {
                history.extend_births(observed, moments, self.mean_birth());
                history.extend(observed, self.open.get(), moments, level)
            }
            _ => self.open.get().then(level),
        };
        self.open.set(open);
        self.observed.set(moments);
    }

    /// Counts a new resource, or with a count of zero, more bytes for one that is live.
    #[inline(always)]
    pub fn make(&self, gauge: &Gauge, amount: Amount, seconds: f64) {
        self.restore(gauge, amount);
        self.count_call(amount);
        self.peak.set(self.peak.get().most(self.live.get()));
        self.open.end_bytes.set(self.live.bytes.get());
        gauge.raised_seconds.set(seconds);
    }

    /// Goes with each object that becomes live. `moment` is when it was made.
    #[inline]
    pub fn add_birth(&self, moment: u64) {
        self.births.set(self.births.get().wrapping_add(moment));
        self.last_made.set(self.last_made.get().max(moment.saturating_add(1)));
    }

    #[inline]
    pub fn remove_birth(&self, moment: u64) {
        self.births.set(self.births.get().wrapping_sub(moment));
    }

    pub fn live_count(&self) -> u64 {
        self.live.count.get()
    }

    /// The number of moments up to its latest allocation.
    pub fn last_made(&self) -> u64 {
        self.last_made.get()
    }

    pub fn mean_birth(&self) -> u64 {
        self.births.get().checked_div(self.live.count.get()).unwrap_or(0)
    }

    /// Whether one more object would be the most that it has ever had, and enough to be worth [marking](super::Highs).
    #[inline]
    pub fn is_at_a_high(&self) -> bool {
        self.live.count.get() >= self.peak.count.get().max(super::Highs::LOWEST_COUNT)
    }

    /// Counts a call that leaves nothing live.
    #[inline]
    pub fn count_call(&self, amount: Amount) {
        self.total.set(self.total.get() + amount);
        self.open.allocations.add(amount.count);
    }

    #[inline]
    pub fn free(&self, gauge: &Gauge, amount: Amount) {
        self.leave(gauge, amount.bytes);
        self.live.set(self.live.get() - amount);
    }

    /// Goes with [`Self::free`].
    pub fn count_collected(&self, moment: u64) {
        if self.collected.get() == 0 {
            self.first_collected.set(moment);
        }
        self.collected.add(1);
    }

    /// Undoes [`Self::free`].
    #[inline]
    pub fn restore(&self, gauge: &Gauge, amount: Amount) {
        self.remember_peak(gauge);
        self.live.set(self.live.get() + amount);
        gauge.in_use.add(amount.bytes * self.is_in_use.get());
        if self.is_held.get() != 0 {
            gauge.held.add(amount.bytes);
            gauge.held_peak.set(gauge.held_peak.get().max(gauge.held.get()));
        }
    }

    /// The device has it back, though the program never freed it.
    pub fn reclaim(&self, gauge: &Gauge, amount: Amount) {
        self.leave(gauge, amount.bytes);
        self.reclaimed.set(self.reclaimed.get() + amount);
    }

    /// The program has now freed what was reclaimed.
    pub fn free_reclaimed(&self, amount: Amount) {
        self.reclaimed.set(self.reclaimed.get() - amount);
        self.live.set(self.live.get() - amount);
    }

    /// Undoes [`Self::reclaim`].
    pub fn regain(&self, gauge: &Gauge, amount: Amount) {
        self.free_reclaimed(amount);
        self.restore(gauge, amount);
    }

    /// From now on this site's blocks count as in use, in its place.
    pub fn become_segment(&self, gauge: &Gauge) {
        gauge.in_use.subtract(self.resident().bytes * self.is_in_use.get());
        self.is_in_use.set(0);
    }

    #[inline]
    pub fn resident(&self) -> Amount {
        self.live.get() - self.reclaimed.get()
    }

    #[inline]
    fn leave(&self, gauge: &Gauge, bytes: u64) {
        if self.is_in_use.get() != 0 && bytes != 0 {
            gauge.close_peak();
            gauge.in_use.subtract(bytes);
        }
        self.remember_peak(gauge);
        gauge.held.subtract(bytes * self.is_held.get());
    }

    #[inline]
    pub(crate) fn remember_peak(&self, gauge: &Gauge) {
        if self.epoch.get() != gauge.epoch.get() {
            self.at_peak.set(self.resident());
            self.epoch.publish(gauge.epoch.get());
        }
    }

    /// A writer that was stopped in the middle of an event leaves one count ahead of another.
    pub(crate) fn is_possible(&self) -> bool {
        self.live.count.get().saturating_sub(1) <= self.total.count.get()
            && self.is_in_use.get().max(self.is_held.get()) <= 1
    }

    /// Every tick up to this many moments. For a private copy, which it brings up to date.
    pub(crate) fn read_history(&self, history: Option<&History>, moments: u64) -> Vec<Tick> {
        let Some(history) = history else { return self.read_history(Some(&History::blank()), moments) };
        // A running writer can be ahead of the clock that was copied a little earlier.
        self.observed.set(self.observed.get().min(moments));
        self.observe(moments, Some(history));
        // With no object, there was no birth.
        let with_birth = |tick: Tick, birth| Tick { mean_birth: if tick.floor.count == 0 { 0 } else { birth }, ..tick };
        let begun = history.ticks[..ticks(moments)].iter().zip(&history.mean_births);
        let mut all: Vec<Tick> = begun.map(|(tick, birth)| with_birth(tick.get(), birth.get())).collect();
        if let Some(open) = all.last_mut() {
            *open = with_birth(self.open.get(), self.mean_birth());
        }
        all
    }
}

impl History {
    pub(crate) fn blank() -> Self {
        let (ticks, mean_births) =
            (std::array::from_fn(|_| TickWords::default()), std::array::from_fn(|_| Word::new(0)));
        Self { tally: Word::new(0), ticks, mean_births }
    }

    /// The same as [`Self::extend`], for the mean births. `latest` holds from the open tick on.
    #[cold]
    fn extend_births(&self, observed: u64, moments: u64, latest: u64) {
        let mut closed = ticks(observed) - 1;
        for _ in scale(observed)..scale(moments) {
            closed /= 2;
            (0..closed).for_each(|tick| self.mean_births[tick].set(self.mean_births[2 * tick + 1].get()));
        }
        self.mean_births.iter().take(ticks(moments)).skip(closed).for_each(|birth| birth.set(latest));
    }

    /// Closes the open tick, rescales, fills the gap with `level`, and returns the tick that is open afterwards.
    #[cold]
    fn extend(&self, observed: u64, open: Tick, moments: u64, level: Tick) -> Tick {
        let mut known = ticks(observed);
        self.ticks[known - 1].set(open);
        for _ in scale(observed)..scale(moments) {
            for (tick, pair) in self.ticks[..known].chunks(2).enumerate() {
                self.ticks[tick].set(pair.iter().map(TickWords::get).reduce(Tick::then).unwrap_or_default());
            }
            known = known.div_ceil(2);
        }
        if (observed >> scale(moments)) < known as u64 {
            self.ticks[known - 1].set(self.ticks[known - 1].get().then(level));
        }
        self.ticks.iter().take(ticks(moments)).skip(known).for_each(|tick| tick.set(level));
        self.ticks[ticks(moments) - 1].get()
    }
}

impl TickWords {
    #[inline]
    fn get(&self) -> Tick {
        Tick {
            floor: self.floor.get(),
            end_bytes: self.end_bytes.get(),
            allocations: self.allocations.get(),
            mean_birth: 0,
        }
    }

    #[inline]
    fn set(&self, tick: Tick) {
        self.floor.set(tick.floor);
        self.end_bytes.set(tick.end_bytes);
        self.allocations.set(tick.allocations);
    }
}

impl Tick {
    #[inline]
    fn level(live: Amount) -> Self {
        Self { floor: live, end_bytes: live.bytes, allocations: 0, mean_birth: 0 }
    }

    /// This stretch of moments and the next, as one.
    #[inline]
    fn then(self, next: Self) -> Self {
        let allocations = self.allocations.saturating_add(next.allocations);
        Self { floor: self.floor.least(next.floor), end_bytes: next.end_bytes, allocations, mean_birth: 0 }
    }
}
