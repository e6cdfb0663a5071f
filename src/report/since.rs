//! The answer to `culeak_live_since`.

use std::cmp::Reverse;
use std::io;

use culeak_record::{Amount, Role, SiteId, Snapshot};

use crate::analysis::{Analysis, KnownFacts};
use crate::filter::Filter;
use crate::formats::sites_with_addresses;
use crate::symbols::{Detail, Symbolizer};
use crate::tally::group_by;
use crate::words::{bytes, counted, inert, sum};
use crate::{Location, ProcessReport, Settings, Site, Suppressions, Usage, reporter};

/// One live thing.
#[derive(Clone, Copy, Debug)]
pub struct Made {
    pub site: SiteId,
    pub bytes: u64,
    /// The pointer or handle by which the program knows it.
    pub address: Option<u64>,
    /// In moments.
    pub age: u32,
}

/// The sites of `made` as JSON, largest first, with nothing else counted as live. Filters and suppressions apply.
pub fn live_since(snapshot: Snapshot, made: &[Made], settings: &Settings) -> io::Result<Vec<u8>> {
    let (report, sites) = sites_of(snapshot, made, settings);
    sites_with_addresses(&report, &sites)
}

/// The same in words, a line for each place, and only for the program's own memory.
pub fn memory_kept_since(snapshot: Snapshot, made: &[Made], settings: &Settings) -> io::Result<Vec<u8>> {
    let (report, sites) = sites_of(snapshot, made, settings);
    let own = sites.iter().map(|(site, _)| site).filter(|site| site.kind.is_memory() && site.role == Role::Program);
    let line = |place: Vec<&Site>| {
        let live = place.iter().fold(Amount::default(), |sum, site| sum + site.live);
        let at = report.place(place[0]).unwrap_or(&Location::UNKNOWN).describe(&report.process.directory);
        format!("  {} with {}, made at {}", counted(live.count, place[0].noun()), bytes(live.bytes), inert(&at))
    };
    Ok(Vec::from_iter(group_by(own, |site| site.place_identity).into_iter().map(line)).join("\n").into())
}

/// Each with its addresses.
fn sites_of(snapshot: Snapshot, made: &[Made], settings: &Settings) -> (ProcessReport, Vec<(Site, Vec<u64>)>) {
    // The report at exit tells of a bad suppressions file.
    let (suppressions, _) = Suppressions::load(settings, &snapshot.process);
    let symbolized = Symbolizer::new(Detail::Full).symbolize(&snapshot);
    let analysis = Analysis::new(snapshot, symbolized, &mut KnownFacts::default(), settings, Usage::Any, None);
    let by_site = group_by(made.iter().map(|one| (analysis.site(one.site).id, one)), |(id, _)| *id);
    let filter = Filter::new(&analysis, settings, &suppressions);
    let report = reporter::report(analysis, &filter, None);
    let shown = by_site.iter().filter_map(|same| {
        let live = Amount { count: same.len() as u64, bytes: sum(same.iter().map(|(_, one)| one.bytes)) };
        let mut addresses: Vec<u64> = same.iter().filter_map(|(_, one)| one.address).collect();
        addresses.sort_unstable();
        Some((Site { live, ..report.site(same[0].0)?.clone() }, addresses))
    });
    let mut shown: Vec<(Site, Vec<u64>)> = shown.collect();
    shown.sort_by_key(|(site, _)| (Reverse(site.live.bytes), site.id));
    (report, shown)
}
