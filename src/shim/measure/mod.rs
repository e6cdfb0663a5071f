//! What the driver and the host say that the process uses, to set beside what the ledger has tracked.

mod budget;
mod device;
mod driver;

use culeak_record::Sample;

pub use self::budget::{Budgets, Purpose};
pub use self::device::{Device, Devices};
pub use self::driver::{DEINITIALIZED, Driver, SYMBOLS};
use crate::guest::heap;
use crate::ledger::Ledger;

pub fn sample_host(ledger: &Ledger, seconds: f64) {
    let Some(total_bytes) = resident_bytes() else { return };
    let pinned_bytes = ledger.held(None);
    ledger.with_writer(|writer| {
        let our_bytes = heap::bytes() + writer.contents().bytes();
        let unexplained_bytes = total_bytes.saturating_sub(pinned_bytes + our_bytes);
        writer.header().host_bytes.set(Some(total_bytes));
        writer.header().host_samples.push(Sample { seconds, total_bytes, unexplained_bytes });
    });
}

fn resident_bytes() -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * crate::guest::page_bytes() as u64)
}
