//! Arrays that Numba has been told to free, and keeps in its queue.

use culeak_record::Device;

use super::{Finding, Scope};
use crate::frameworks::numba::{self, LONGEST_QUEUE, PARTS_OF_A_DEVICE};
use crate::words::{bytes, on_devices, sum};
use crate::{Site, judge};

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    scope.snapshot.devices.iter().filter_map(|device| finding(scope, device)).collect()
}

fn finding(scope: &Scope<'_>, device: &Device) -> Option<Finding> {
    let sites = scope.candidates(|site| {
        let is_short_lived = site.total.count / 2 >= site.peak.count && site.certain.is_none();
        site.device == Some(device.info.ordinal)
            && site.kind == culeak_record::Kind::Device
            && is_short_lived
            && numba::is_array(&scope.frames(site))
    });
    let at_peak = scope.tally(&sites).at_device_peak;
    // Each line's latest array is taken to be in use.
    let waiting =
        |site: &Site| site.at_device_peak.bytes - site.at_device_peak.bytes / site.at_device_peak.count.max(1);
    let size = sum(sites.iter().map(|site| waiting(site)));
    let is_a_full_queue = (LONGEST_QUEUE..=LONGEST_QUEUE + 1 + sites.len() as u64).contains(&at_peak.count)
        || at_peak.count < LONGEST_QUEUE
            && device.info.capacity.is_some_and(|capacity| size >= capacity / PARTS_OF_A_DEVICE);
    if !is_a_full_queue || size <= device.peak_bytes / 2 || !judge::matters(size, device.info.capacity) {
        return None;
    }
    let devices = on_devices([Some(device.info.ordinal)]);
    let finding = scope
        .finding_across(
            &sites,
            format!("up to {} of the peak{devices} was freed, and waited in Numba's queue", bytes(size)),
        )
        .details(scope.largest_places(&sites, waiting))
        .advice([
            "reuse the arrays, or set NUMBA_CUDA_MAX_PENDING_DEALLOCS_COUNT=0, which makes each free wait for the GPU",
        ])
        .data("idle_bytes", size)
        .data("pool", "Numba");
    Some(finding.weight(size))
}
