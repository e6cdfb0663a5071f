//! Its objects only wait for a garbage collector.
//!
//! Python frees an object with its last reference, so only cycles wait. Julia frees nothing until it collects, and on a large
//! device it seldom does. So a rise is held in Python unless shown to be garbage, and in Julia it may be garbage unless shown to
//! be held. Garbage is never used again either, so use cannot settle this.

use culeak_record::Holder;

use crate::judge::{Reason, Run, Suspect, is_most};
use crate::tally::Tally;

/// A full collection shows that a rise is held if it leaves one such part of it standing.
const PARTS_OF_A_RISE: u64 = 3;

pub fn holds(suspect: &Suspect, _: Reason, run: &Run) -> bool {
    deciding(suspect.subject.holder).is_some_and(Holder::is_garbage) && !has_outlived_a_collection(suspect, run)
}

pub fn may_be_garbage(suspect: &Suspect, run: &Run) -> bool {
    let subject = &suspect.subject;
    let is_collectors = subject.waits_for_collector || is_left_to_collector(subject.tally);
    is_collectors && deciding(subject.holder).is_none() && !has_outlived_a_collection(suspect, run)
}

/// For a site without a rise: whether what it has beyond its first object is garbage.
pub fn is_garbage(holder: Option<&Holder>, tally: &Tally) -> bool {
    deciding(holder).map_or_else(|| is_left_to_collector(tally), Holder::is_garbage)
}

/// A list of addresses may be all that is left of a leak, or only a log of arrays that a finalizer will free.
fn deciding(holder: Option<&Holder>) -> Option<&Holder> {
    holder.filter(|holder| !holder.has_only_addresses())
}

/// One collection at the end also frees what a function held until it returned, so the site must have gone on after one.
fn is_left_to_collector(site: &Tally) -> bool {
    let went_on = site.collected.first_moment.is_some_and(|first| first < site.last_made);
    went_on && is_most(site.collected.count, site.total.count.saturating_sub(site.live.count))
}

fn has_outlived_a_collection(suspect: &Suspect, run: &Run) -> bool {
    run.snapshot.collections.full_moments.iter().any(|&moment| {
        let kept = run.floor(suspect.subject.tally, run.tick_of(moment) + 1).live - suspect.from().live;
        let kept = if suspect.lengthens { kept.bytes } else { kept.count };
        kept > suspect.gain() / PARTS_OF_A_RISE
    })
}
