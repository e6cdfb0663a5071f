//! What the driver and the host say that the process uses, to set beside what the ledger has tracked.

mod device;
mod driver;
mod nvml;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use culeak_record::{Kind, Sample};

pub use self::device::Devices;
pub use self::driver::{DEINITIALIZED, Driver, SYMBOLS};
pub use self::nvml::Usage;
use crate::ledger::Ledger;

const SECONDS_BETWEEN_SAMPLES: f64 = 0.2;
/// Measuring calls of one kind may take this long, and then this share of the run, since it last found a cost.
const MEASURING_SECONDS: f64 = 0.25;
const MEASURING_SHARE: f64 = 0.005;
/// These are not timed, so that one stall of the machine does not stop all measuring for minutes.
const FREE_READINGS: u64 = 8;

#[derive(Default)]
pub struct Schedule {
    /// The bits of a time.
    next_sample: AtomicU64,
    /// By kind.
    fruitless_nanoseconds: [AtomicU64; 32],
    fruitless_readings: [AtomicU64; 32],
}

impl Schedule {
    #[inline]
    pub fn is_sample_due(&self, now: f64) -> bool {
        now >= f64::from_bits(self.next_sample.load(Relaxed))
    }

    /// True for one thread each time that a sample is due.
    pub fn claim_sample(&self, now: f64) -> bool {
        let next = |due| (now >= f64::from_bits(due)).then(|| (now + SECONDS_BETWEEN_SAMPLES).to_bits());
        self.next_sample.fetch_update(Relaxed, Relaxed, next).is_ok()
    }

    pub fn may_measure(&self, kind: Kind, now: f64) -> bool {
        let spent = self.fruitless_nanoseconds[kind as usize].load(Relaxed) as f64 * 1e-9;
        spent < MEASURING_SECONDS + MEASURING_SHARE * now
    }

    pub fn charge(&self, kind: Kind, seconds: f64) {
        if self.fruitless_readings[kind as usize].fetch_add(1, Relaxed) >= FREE_READINGS {
            self.fruitless_nanoseconds[kind as usize].fetch_add((seconds * 1e9) as u64, Relaxed);
        }
    }

    pub fn reward(&self, kind: Kind) {
        self.fruitless_nanoseconds[kind as usize].store(0, Relaxed);
        self.fruitless_readings[kind as usize].store(0, Relaxed);
    }
}

pub fn sample_host(ledger: &Ledger, seconds: f64) {
    let Some(total_bytes) = resident_bytes() else { return };
    let unexplained_bytes = total_bytes.saturating_sub(ledger.held(None));
    ledger.with_writer(|writer| {
        writer.header().host_bytes.set(Some(total_bytes));
        writer.header().host_samples.push(Sample { seconds, total_bytes, unexplained_bytes });
    });
}

fn resident_bytes() -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * crate::guest::page_bytes() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_stall_stops_no_measuring_but_a_run_of_slow_readings_does() {
        let schedule = Schedule::default();
        schedule.charge(Kind::Graph, 30.0);
        assert!(schedule.may_measure(Kind::Graph, 31.0));
        (0..20).for_each(|_| schedule.charge(Kind::Graph, 0.1));
        assert!(!schedule.may_measure(Kind::Graph, 33.0) && schedule.may_measure(Kind::Stream, 33.0));
        schedule.reward(Kind::Graph);
        assert!(schedule.may_measure(Kind::Graph, 33.0));
    }
}
