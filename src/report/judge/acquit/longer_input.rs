//! Its object gets longer because the program's input does, as with sorted batches or images that are enlarged in stages.

use crate::judge::{Reason, Run, Suspect, is_most};
use crate::tally::Tally;

/// A site that has made this many times the most that it ever held makes short-lived objects.
const TURNS_OF_A_LOOP: u64 = 4;
/// Those that are smaller than one such part of the suspect's may be its mask or its indexes.
const PARTS_OF_THE_SUSPECT: u64 = 4;

pub fn holds(suspect: &Suspect, _: Reason, run: &Run) -> bool {
    suspect.lengthens && (keeps_its_size_between_steps(suspect, run) || short_lived_widen_alike(suspect, run))
}

/// What is joined to itself is longer each time that it is made.
fn keeps_its_size_between_steps(suspect: &Suspect, run: &Run) -> bool {
    let ticks = &suspect.subject.tally.ticks[suspect.ticks(run)];
    let active = ticks.iter().filter(|tick| tick.allocations > 0).count();
    !is_most(suspect.steps().len() as u64, active as u64)
}

fn short_lived_widen_alike(suspect: &Suspect, run: &Run) -> bool {
    let own = suspect.subject.tally;
    let mut others = run.subjects.iter().map(|subject| subject.tally);
    others.any(|other| {
        other.peak.bytes > own.peak.bytes / PARTS_OF_THE_SUSPECT
            && is_short_lived(other)
            && is_most(widening(other), widening(own))
    })
}

fn is_short_lived(site: &Tally) -> bool {
    let later = &site.ticks[site.ticks.len() / 2..];
    site.total.count / TURNS_OF_A_LOOP >= site.peak.count && later.iter().any(|tick| tick.floor.bytes == 0)
}

/// By how many percent its objects were larger at its peak than on the whole.
fn widening(site: &Tally) -> u64 {
    const PERCENT: f64 = 100.0;
    let [mean, at_peak] = [site.total, site.peak].map(|amount| amount.bytes as f64 / amount.count as f64);
    ((at_peak - mean) / mean * PERCENT) as u64
}
