//! Compares the ranks' peaks. They run the same code, so one that needs more is doing something else.

use strum::IntoEnumIterator;

use crate::judge::BYTES_THAT_MATTER;
use crate::words::{bytes, sum};
use crate::{Division, ProcessReport, Purpose, Report};

/// Batches of uneven lengths make ranks differ by less than a fifth.
const PARTS_OF_A_PEAK: u64 = 5;

pub fn one_that_stands_out(report: &Report) -> Option<String> {
    let peak = |process: &ProcessReport| sum(process.devices.iter().map(|device| device.peak_bytes));
    let mut ranks: Vec<&ProcessReport> = report.processes.iter().filter(|one| one.process.rank.is_some()).collect();
    // A rank's workers have its number too.
    ranks.sort_by_key(|one| (one.process.rank, std::cmp::Reverse(peak(one))));
    ranks.dedup_by_key(|one| one.process.rank);
    ranks.sort_by_key(|one| peak(one));
    let [.., next, highest] = ranks[..] else { return None };
    let usual = ranks[(ranks.len() - 2) / 2];
    if peak(highest) - peak(next) < BYTES_THAT_MATTER.max(peak(next) / PARTS_OF_A_PEAK) {
        return None;
    }
    let (own, others) = (division(highest), division(usual));
    let more = |purpose| {
        let [own, others] = [&own, &others].map(|division| division.as_ref().map_or(0, |all| all.bytes(Some(purpose))));
        (own.saturating_sub(others), purpose)
    };
    let cause = Purpose::iter()
        .map(more)
        .max_by_key(|(size, _)| *size)
        .filter(|(size, _)| *size > (peak(highest) - peak(usual)) / 4);
    let cause = cause.map_or(String::new(), |(size, purpose)| format!("; it had {} more for {purpose}", bytes(size)));
    let (rank, own, usual) = (highest.process.rank?, bytes(peak(highest)), bytes(peak(usual)));
    Some(format!("rank {rank} stands out, with a peak of {own} where {usual} is usual{cause}"))
}

fn division(process: &ProcessReport) -> Option<Division<'_>> {
    Division::of(process.sites.iter().map(|site| (site, site.at_device_peak.bytes)))
}
