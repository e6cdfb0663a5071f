//! It drops old objects to make room for new ones: a ring, a full cache, or a list that is emptied now and then.

use std::ops::Range;

use culeak_record::{Amount, Level};

use crate::judge::suspect::FEWEST_STEPS;
use crate::judge::{Reason, Run, Subject, Suspect, is_most, usage};

/// From the middle of a rise to its top, the mean age of a leak's or a lagging queue's objects doubles. A ring's stays the same.
const AGEING: f64 = 1.5;
/// Fewer may be only the objects of the step at hand.
const FEWEST_SUCCESSORS: u64 = 2;
const HELD_FOR_EACH_SUCCESSOR: u64 = 8;

pub fn holds(suspect: &Suspect, usage: Reason, run: &Run) -> bool {
    let may_have_dropped_old = matches!(usage, Reason::Waits | Reason::UseUnknown) && !suspect.is_brief;
    let is_in_a_ring = may_have_dropped_old && (wavers_when_full(suspect, run) || takes_over_from_others(suspect, run));
    is_in_a_ring || is_a_tooth(suspect, run) || turns_over(suspect, run) || has_replaced_some(suspect, run)
}

/// It has given back most of as much before, and only the end of the run has left this rise standing.
fn is_a_tooth(suspect: &Suspect, run: &Run) -> bool {
    let (ticks, floors) = (suspect.ticks(run), &suspect.subject.tally.ticks);
    let last_fall = floors[..ticks.end].windows(2).rposition(|pair| pair[1].floor.bytes < pair[0].floor.bytes);
    let is_early =
        |step: &&Level| run.tick_of(step.moment) <= last_fall.unwrap_or(0).min(ticks.start.midpoint(ticks.end));
    let leaves_some_each_time = suspect.steps().iter().filter(is_early).count() >= FEWEST_STEPS;
    is_most(suspect.deepest_fall, suspect.gain()) && !leaves_some_each_time
}

/// It went on allocating without rising, and its objects got no older meanwhile. Format 1 has no ages.
fn turns_over(suspect: &Suspect, run: &Run) -> bool {
    let tally = suspect.subject.tally;
    if !suspect.is_over_by(tally.last_made, run) {
        return false;
    }
    let (full, last) = (suspect.ticks(run).end - 1, run.tick_of(tally.last_made).saturating_sub(1));
    let (before, after) = (tally.ticks[full].mean_birth, tally.ticks[last].mean_birth);
    let time = (last.saturating_sub(full) as u64).saturating_mul(run.moments_per_tick());
    before == 0 || is_most(after.saturating_sub(before), time)
}

/// Since it reached its top, new objects have lasted in the place of old ones, as in a list of the five best models.
fn has_replaced_some(suspect: &Suspect, run: &Run) -> bool {
    let successors = usage::total(suspect, suspect.ticks(run).end..usage::END, |tick| tick.born);
    !suspect.lengthens && successors >= FEWEST_SUCCESSORS.max(suspect.gain() / HELD_FOR_EACH_SUCCESSOR)
}

/// It filled early, and since then only the chance of its contents has set a new high.
fn wavers_when_full(suspect: &Suspect, run: &Run) -> bool {
    suspect.is_levelling_off(run) && stays_young(suspect, run)
}

/// A ring drops its oldest, so its objects get no older.
fn stays_young(suspect: &Suspect, run: &Run) -> bool {
    let mean_age = |tick: usize| {
        let birth = suspect.subject.tally.ticks[tick].mean_birth;
        (birth != 0).then(|| run.floor(suspect.subject.tally, tick + 1).moment.saturating_sub(birth))
    };
    let later = later_half(suspect, run);
    let (Some(before), Some(after)) = (mean_age(later.start), mean_age(later.end)) else { return false };
    let time = (later.len() as u64).saturating_mul(run.moments_per_tick());
    (after as f64) < AGEING * before as f64 && !is_most(after, time)
}

/// In a ring that several sites fill, others lose what one gains. Unless its own objects stay young, only those count that are of
/// its line or of its size.
fn takes_over_from_others(suspect: &Suspect, run: &Run) -> bool {
    let (own, later, is_young) = (suspect.subject, later_half(suspect, run), stays_young(suspect, run));
    let is_alike = |other: &&Subject| other.place == own.place || other.tally.mean_size() == own.tally.mean_size();
    let floors = |tally| [later.start, later.end].map(|tick| run.floor(tally, tick).live);
    let others = run.subjects.iter().filter(|other| is_young || is_alike(other)).map(|other| floors(other.tally));
    let loss = others.fold(Amount::default(), |loss, [before, after]| loss + (before - after));
    let [before, after] = floors(own.tally);
    is_most(loss.count, (after - before).count) || is_most(loss.bytes, (after - before).bytes)
}

/// The last tick is left out, since a clean-up may have come in it.
fn later_half(suspect: &Suspect, run: &Run) -> Range<usize> {
    let ticks = suspect.ticks(run);
    let end = ticks.end.saturating_sub(2).max(ticks.start);
    ticks.start.midpoint(end)..end
}
