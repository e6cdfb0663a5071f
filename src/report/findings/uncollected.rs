//! Garbage that made up much of the peak, or that filled the memory before a failure.

use culeak_record::Failure;

use super::{Finding, Scope};
use crate::words::{bytes, on_devices, sum};
use crate::{Site, judge};

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let devices = scope.snapshot.devices.iter();
    devices.filter_map(|device| on_device(scope, device.info.ordinal, device.info.capacity)).collect()
}

/// The latest object of a site is mostly in use.
fn garbage_at_peak(site: &Site) -> u64 {
    site.at_device_peak.bytes - site.at_device_peak.bytes / site.at_device_peak.count.max(1)
}

fn on_device(scope: &Scope<'_>, device: u32, capacity: Option<u64>) -> Option<Finding> {
    let is_here = |site: &Site| site.device == Some(device) && site.kind.is_memory() && !site.kind.is_pinned();
    let sites = scope.candidates(|site| is_here(site) && scope.is_garbage(site) && garbage_at_peak(site) > 0);
    let size = sum(sites.iter().map(|site| garbage_at_peak(site)));
    let in_use = scope.sites.iter().filter(|site| is_here(site) && !site.is_visible_segment());
    let peak = sum(in_use.map(|site| site.at_device_peak.bytes));
    let caused_failure =
        scope.snapshot.failures.iter().any(|failure| !failure.recovered && made_it_fail(scope, failure));
    if sites.is_empty() || !(caused_failure || size > peak / 2 && judge::matters(size, capacity)) {
        return None;
    }
    let message =
        format!("{} of the peak{} was garbage that waited for the collector", bytes(size), on_devices([Some(device)]));
    let finding = scope
        .finding_across(&sites, message)
        .details(scope.largest_places(&sites, garbage_at_peak))
        .details(scope.holder(&sites, garbage_at_peak).filter(|_| !scope.is_julia))
        .advice(advice(scope).iter().copied())
        .data("bytes", size);
    Some(finding.weight(size))
}

/// Whether garbage had at least half of what was asked for.
pub fn made_it_fail(scope: &Scope<'_>, failure: &Failure) -> bool {
    let garbage = failure.largest_sites.iter().filter(|(site, _)| scope.is_garbage(scope.site(*site)));
    sum(garbage.map(|(_, amount)| amount.bytes)) > failure.requested_bytes.unwrap_or(u64::MAX) / 2
}

pub fn advice(scope: &Scope<'_>) -> &'static [&'static str] {
    if scope.is_julia {
        &[
            "work in place (.= and mul!), or give large temporaries to CUDA.unsafe_free! when they are done with",
            "to leave the rest of the device to others, call GC.gc() and CUDA.reclaim(), or set JULIA_CUDA_HARD_MEMORY_LIMIT",
        ]
    } else {
        &["break the cycle, as with a weakref, or call gc.collect() now and then"]
    }
}
