//! Tells what a program holds from what only waits for its garbage collector.
//!
//! Python frees an object with its last reference, so only cycles wait. Julia frees nothing until it collects, and on a large
//! device it seldom does. So a rise is held in Python unless shown to be garbage, and in Julia the other way round.
//! A search of Julia's heap can show that objects are held, but never that they are not.

use culeak_record::{Holder, Language};

use super::{Analysis, Site};
use crate::tally::Tally;
use crate::verdict::{Doubt, Rise, Run};

/// The rise as the collector's evidence leaves it.
pub fn weigh(rise: Rise, site: &Site, analysis: &Analysis, run: &Run) -> Option<Rise> {
    let tally = &analysis.tallies[site.id as usize];
    let has_outlived_one = analysis.snapshot.collections.full_moments.iter().any(|&at| outlives(&rise, tally, at, run));
    let is_julias = site.stack.iter().any(|&at| analysis.locations[at as usize].language == Language::Julia);
    match deciding_holder(site) {
        _ if has_outlived_one => Some(rise),
        Some(holder) if holder.is_garbage() => None,
        None if is_julias || is_left_to_collector(tally) => {
            Some(Rise { doubt: rise.doubt.or(Some(Doubt::MayBeGarbage)), ..rise })
        }
        _ => Some(rise),
    }
}

/// Whether what a site without a rise has beyond its first object is garbage.
pub fn is_garbage(site: &Site, tally: &Tally) -> bool {
    deciding_holder(site).map_or_else(|| is_left_to_collector(tally), Holder::is_garbage)
}

/// A list of addresses may be all that is left of a leak, or only a log of arrays that a finalizer will free.
fn deciding_holder(site: &Site) -> Option<&Holder> {
    site.holder.as_deref().filter(|holder| !holder.has_only_addresses())
}

/// One collection at the end also frees what a function held until it returned, so the site must have gone on after one.
fn is_left_to_collector(site: &Tally) -> bool {
    let went_on = site.collected.first_moment.is_some_and(|first| first < site.last_made);
    went_on && site.collected.count > site.total.count.saturating_sub(site.live.count) / 2
}

/// Whether a full collection at this moment left a good part of the rise standing.
fn outlives(rise: &Rise, site: &Tally, collection: u64, run: &Run) -> bool {
    let after = site.ticks.get(run.tick_of(collection) + 1).map_or(site.live, |tick| tick.floor);
    let (kept, gain) = (after - rise.from.live, rise.gain());
    if rise.lengthens { kept.bytes > gain.bytes / 3 } else { kept.count > gain.count / 3 }
}
