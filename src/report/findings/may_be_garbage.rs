//! The rises that only a full collection or a search could tell from garbage. A Julia loop has one at every line, so they
//! make one `possible_growth`.

use culeak_record::Note;

use super::{Finding, Scope, growth};
use crate::Site;
use crate::judge::Reason;
use crate::tally::group_by;
use crate::words::{bytes, counted, on_devices, plural, sum, times};

pub fn is_meant(scope: &Scope<'_>, site: &Site) -> bool {
    site.kind.is_memory() && scope.rises[site.id as usize].is_some_and(|rise| rise.evidence == Reason::MayBeGarbage)
}

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let mut sites = scope.candidates(|site| is_meant(scope, site));
    // Where collections have freed other lines' objects, one that never lost any is the likeliest leak.
    sites.sort_by_key(|site| scope.tallies[site.id as usize].collected.count > site.total.count / 4);
    Vec::from_iter((!sites.is_empty()).then(|| finding(scope, &sites)))
}

fn finding(scope: &Scope<'_>, sites: &[&Site]) -> Finding {
    let size = sum(sites.iter().map(|site| site.peak.bytes));
    let lines = match group_by(sites, |site| site.place_identity).len() {
        1 => "one line".to_owned(),
        lines => counted(lines as u64, "line"),
    };
    let (things, devices) = (plural(sites[0].noun()), on_devices(sites.iter().map(|site| site.device)));
    let (reason, collect) = match scope.snapshot.collections.quick {
        _ if !scope.is_julia => ("the cycle collector has freed others from there".to_owned(), "gc.collect()"),
        0 => (
            "Julia frees nothing until it collects, and no full collection came while they piled up".to_owned(),
            "GC.gc()",
        ),
        quick => (format!("Julia collected {}, but never in full while they piled up", times(quick)), "GC.gc()"),
    };
    let message = format!("{things} made at {lines} piled up to {}{devices}, and may be garbage", bytes(size));
    let advice = if scope.has_note(&Note::HoldersSought) {
        format!("to decide, call {collect} now and then: garbage goes, and a leak stays")
    } else {
        format!("to decide, start the program with `culeak run --holders`, or call {collect} now and then")
    };
    let finding = scope
        .finding_across(sites, message)
        .details(scope.largest_places(sites, |site| site.peak.bytes))
        .details([reason])
        .details(
            scope
                .holder(sites, |site| site.peak.bytes)
                .filter(|_| scope.is_julia && scope.has_note(&Note::HoldersSought)),
        )
        .advice([advice]);
    growth::with_rates(finding, scope, sites, size)
}
