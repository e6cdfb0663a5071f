//! Most bytes sit in a pool whose contents cannot be seen.

use culeak_record::Kind;

use super::{Finding, Scope};
use crate::Site;
use crate::tally::group_by;
use crate::words::{bytes, on_devices, sum};

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let counts = |site: &&Site| site.kind.is_memory() && !site.is_visible_segment();
    let all = sum(scope.sites.iter().filter(counts).map(|site| site.at_device_peak.bytes));
    let segments = scope.candidates(|site| site.closed_pool.is_some() && site.kind != Kind::Pinned);
    group_by(segments, |site| site.closed_pool.map(std::ptr::from_ref))
        .iter()
        .filter_map(|sites| finding(scope, sites, all))
        .collect()
}

fn finding(scope: &Scope<'_>, sites: &[&Site], all: u64) -> Option<Finding> {
    let pool = sites[0].closed_pool?;
    let size = Some(sum(sites.iter().map(|site| site.at_device_peak.bytes))).filter(|&size| size > all / 2)?;
    let devices = on_devices(sites.iter().map(|site| site.device));
    let message = format!("{}{devices} sits in {}'s pool, whose contents cannot be seen", bytes(size), pool.name);
    let finding = scope
        .finding(&sites[..1], message)
        .advice([format!("to see each allocation at its own line, {}", pool.way_to_open)])
        .data("bytes", size)
        .data("pool", pool.name);
    let sites = sites.iter().map(|site| site.id).collect();
    Some(Finding { sites, ..finding }.weight(size))
}
