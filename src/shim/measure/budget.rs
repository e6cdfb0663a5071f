//! Keeps our questions to the driver and to the kernel under a hundredth of the run.
//!
//! NVML answers in 0.1 ms on an idle GPU, in a few on a busy one, and in hundreds on a sick one. The thread that asks is the
//! program's. So each question is timed, and each purpose has a share of the time since the process started. A question is
//! asked only if its purpose can afford it at the best price seen so far.
//!
//! A share of a short run is too little to measure anything. So while the driver is quick, each purpose also gets an
//! advance. And the slowest answer of each is not counted, so that one stall does not stop all measuring for minutes.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use culeak_record::Kind;

const SECONDS_BETWEEN_SAMPLES: f64 = 0.2;
/// A driver that has once answered within this is quick.
const QUICK_SECONDS: f64 = 0.005;
/// After this many measurements in a row that found no cost, a kind of call gets only a part of the budget.
const FRUITLESS_MEASUREMENTS: u32 = 8;
const PART_FOR_THE_FRUITLESS: f64 = 0.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The device's total, now and then.
    Sample,
    /// The same as a context begins or ends.
    Context,
    /// What one call took.
    Cost,
    /// Who had the device when a call failed.
    Failure,
    /// The host's total, which the kernel gives.
    Host,
    /// The symbols of new stacks, which the program's files give.
    Names,
}

impl Purpose {
    /// The share of the run, and the advance in seconds.
    fn terms(self) -> (f64, f64) {
        match self {
            Self::Sample => (0.003, 0.02),
            Self::Cost => (0.004, 1.0),
            Self::Context | Self::Failure => (0.001, 0.02),
            Self::Host => (0.0005, 0.02),
            Self::Names => (0.0005, 0.1),
        }
    }

    fn asks_the_driver(self) -> bool {
        !matches!(self, Self::Host | Self::Names)
    }
}

#[derive(Default)]
pub struct Budgets {
    /// The bits of a time.
    next_sample: AtomicU64,
    /// The driver's quickest answer, or 0 before its first. This and the next are in nanoseconds.
    quickest: AtomicU64,
    /// By purpose.
    spending: [Spending; 6],
    /// By kind.
    fruitless: [AtomicU32; 32],
    has_skipped_a_cost: AtomicBool,
}

#[derive(Default)]
struct Spending {
    all: AtomicU64,
    slowest: AtomicU64,
}

impl Budgets {
    #[inline]
    pub fn is_sample_due(&self, now: f64) -> bool {
        now >= f64::from_bits(self.next_sample.load(Relaxed))
    }

    /// True for one thread each time that a sample is due.
    pub fn claim_sample(&self, now: f64) -> bool {
        let next = |due| (now >= f64::from_bits(due)).then(|| (now + SECONDS_BETWEEN_SAMPLES).to_bits());
        self.next_sample.fetch_update(Relaxed, Relaxed, next).is_ok()
    }

    pub fn allow(&self, purpose: Purpose, now: f64) -> bool {
        self.allow_part(purpose, now, 1.0)
    }

    /// `is_likely` says whether this call is bound to have a cost, whatever others of its kind had.
    pub fn allow_cost(&self, kind: Kind, now: f64, is_likely: bool) -> bool {
        let is_promising = self.fruitless[kind as usize].load(Relaxed) < FRUITLESS_MEASUREMENTS || is_likely;
        // A driver is slow while processes make their contexts, so what it took then does not settle the price.
        let is_untried = self.spending[Purpose::Cost as usize].all.load(Relaxed) == 0;
        let is_allowed = is_untried
            || self.allow_part(Purpose::Cost, now, PART_FOR_THE_FRUITLESS)
            || self.allow(Purpose::Cost, now) && is_promising;
        if !is_allowed {
            self.has_skipped_a_cost.store(true, Relaxed);
        }
        is_allowed
    }

    /// The first failure is what the user came for, so it is looked into at any price.
    pub fn allow_failure(&self, now: f64, is_at_new_site: bool) -> bool {
        let is_first = self.spending[Purpose::Failure as usize].all.load(Relaxed) == 0;
        is_first || is_at_new_site && self.quickest_seconds() < QUICK_SECONDS || self.allow(Purpose::Failure, now)
    }

    pub fn note_cost(&self, kind: Kind, bytes: u64) {
        let fruitless = &self.fruitless[kind as usize];
        fruitless.store(if bytes == 0 { fruitless.load(Relaxed).saturating_add(1) } else { 0 }, Relaxed);
    }

    pub fn has_skipped_a_cost(&self) -> bool {
        self.has_skipped_a_cost.load(Relaxed)
    }

    pub fn spend<T>(&self, purpose: Purpose, ask: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let answer = ask();
        self.charge(purpose, began.elapsed().as_nanos().max(1) as u64);
        answer
    }

    fn charge(&self, purpose: Purpose, nanoseconds: u64) {
        let spending = &self.spending[purpose as usize];
        spending.all.fetch_add(nanoseconds, Relaxed);
        spending.slowest.fetch_max(nanoseconds, Relaxed);
        if purpose.asks_the_driver() {
            let improve = |quickest| (quickest == 0 || nanoseconds < quickest).then_some(nanoseconds);
            let _ = self.quickest.fetch_update(Relaxed, Relaxed, improve);
        }
    }

    fn allow_part(&self, purpose: Purpose, now: f64, part: f64) -> bool {
        let ((share, advance), spending) = (purpose.terms(), &self.spending[purpose as usize]);
        let price = if purpose.asks_the_driver() { self.quickest_seconds() } else { 0.0 };
        // A stall is forgiven. The usual price of a slow driver is not.
        let forgiven = (spending.slowest.load(Relaxed) as f64 * 1e-9 - price).max(0.0);
        let spent = spending.all.load(Relaxed) as f64 * 1e-9 - forgiven;
        spent + price <= part * (share * now + if price < QUICK_SECONDS { advance } else { 0.0 })
    }

    fn quickest_seconds(&self) -> f64 {
        self.quickest.load(Relaxed) as f64 * 1e-9
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: u64 = 1_000_000;

    #[test]
    fn a_slow_driver_gets_a_hundredth_of_the_run_however_often_it_could_be_asked() {
        for price in [5, 40, 210, 3000].map(|milliseconds| milliseconds * MILLISECOND) {
            let (budgets, mut spent) = (Budgets::default(), 0);
            budgets.charge(Purpose::Context, price);
            for now in (1..100_000).map(|step| f64::from(step) * 0.1) {
                for purpose in [Purpose::Sample, Purpose::Context, Purpose::Cost, Purpose::Failure] {
                    if budgets.allow(purpose, now) {
                        budgets.charge(purpose, price);
                        spent += price;
                    }
                }
                assert!(spent as f64 * 1e-9 <= now / 100.0, "{price} ns, at {now} s");
            }
            assert!(spent > 50_000 * MILLISECOND);
        }
    }

    #[test]
    fn one_stall_stops_no_measuring_but_two_do() {
        let budgets = Budgets::default();
        budgets.charge(Purpose::Cost, MILLISECOND);
        budgets.charge(Purpose::Cost, 30_000 * MILLISECOND);
        assert!(budgets.allow(Purpose::Cost, 31.0));
        budgets.charge(Purpose::Cost, 2000 * MILLISECOND);
        assert!(!budgets.allow(Purpose::Cost, 33.0) && budgets.allow(Purpose::Sample, 33.0));
    }

    #[test]
    fn calls_that_cost_nothing_leave_time_for_those_that_do() {
        let budgets = Budgets::default();
        while budgets.allow_cost(Kind::Cost, 1.0, false) {
            budgets.charge(Purpose::Cost, MILLISECOND);
            budgets.note_cost(Kind::Cost, 0);
        }
        assert!(budgets.allow_cost(Kind::Graph, 1.0, false) && budgets.allow_cost(Kind::Cost, 1.0, true));
    }
}
