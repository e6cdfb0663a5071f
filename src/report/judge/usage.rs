//! What the program did with a suspect's old objects: those from the first half of its steps.

use std::ops::Range;

use culeak_record::{Amount, Uses};

use super::{Reason, Run, Suspect, is_most};
use crate::words::sum;

/// Past the last tick.
pub const END: usize = usize::MAX;
/// The youngest are not watched yet. With fewer than one in so many watched, the record does not speak for the rest.
const GAINED_FOR_EACH_WATCHED: u64 = 4;
/// For each new object, going over all the old ones takes three times as many reads in a rise's second half as in its first.
/// Drawing a batch of them takes as many.
const RISE_IN_READS: f64 = 2.0;
/// A cache's reads rise too as it fills. But it leaves more than one old object in so many unread, or else it is levelling off.
const OLD_FOR_EACH_UNREAD: u64 = 8;

pub fn of(suspect: &Suspect, run: &Run) -> Reason {
    if suspect.lengthens {
        return Reason::Lengthens;
    }
    if !is_known(suspect, run) {
        return Reason::UseUnknown;
    }
    let (old, last_tick) = (old_ticks(suspect, run), suspect.ticks(run).end - 1);
    let visits_in = |ticks: Range<usize>| total(suspect, ticks, |tick| tick.visits);
    // Ticks are too coarse to tell when these were used. But they were old by the time that they were watched.
    if suspect.is_brief {
        return if is_most(visits_in(old.start..END), watched(suspect)) { Reason::UsedOnce } else { Reason::Unused };
    }
    let [before, after] = [old.start, old.end].map(|tick| run.floor(suspect.subject.tally, tick).live);
    let survivors = total(suspect, old.clone(), |tick| tick.born);
    let (gained, early) = (after - before, old.start..first_late_tick(suspect, run));
    let forgotten = total(suspect, early.clone(), |tick| tick.last_used.count);
    // One site can make large objects and small ones, such as a result and its score, and it is the large ones that matter.
    let is_forgotten = match gained.bytes {
        0 => is_most(forgotten, survivors),
        bytes => is_most(total(suspect, early, |tick| tick.last_used.bytes), bytes),
    };
    if !is_most(survivors, gained.count) {
        Reason::Waits
    } else if is_forgotten {
        Reason::Unused
    } else if !is_most(visits_in(old.end..last_tick), survivors) {
        Reason::UsedOnce
    } else if forgotten <= survivors / OLD_FOR_EACH_UNREAD && reads_more_and_more(suspect, survivors, run) {
        Reason::Reread
    } else {
        Reason::Sampled
    }
}

/// Where the old ones are forgotten, all survivors that the last tick did not use. Elsewhere, those that were last used early.
pub fn unused(suspect: &Suspect, usage: Reason, run: &Run) -> Option<Amount> {
    let uses = &suspect.subject.tally.uses;
    let end = if usage == Reason::Unused { uses.len().saturating_sub(1) } else { first_late_tick(suspect, run) };
    let idle = uses.iter().enumerate().filter(|(tick, uses)| *tick < end || uses.visits == 0);
    is_known(suspect, run).then(|| idle.fold(Amount::default(), |sum, (_, uses)| sum + uses.last_used))
}

pub fn total(suspect: &Suspect, ticks: Range<usize>, figure: fn(&Uses) -> u64) -> u64 {
    sum(suspect.subject.tally.uses.iter().take(ticks.end).skip(ticks.start).map(figure))
}

pub fn watched(suspect: &Suspect) -> u64 {
    total(suspect, 0..END, |tick| tick.born)
}

/// The ticks in which the old objects were made.
pub fn old_ticks(suspect: &Suspect, run: &Run) -> Range<usize> {
    let steps = suspect.steps();
    suspect.ticks(run).start..run.tick_of(steps[steps.len() / 2].moment.saturating_sub(1))
}

/// The last of the old objects may serve until the next but one is made.
fn first_late_tick(suspect: &Suspect, run: &Run) -> usize {
    let steps = suspect.steps();
    run.tick_of(steps[(steps.len() / 2 + 1).min(steps.len() - 1)].moment.saturating_sub(1))
}

/// A brief rise is no longer watched once it has proved to be in use.
fn is_known(suspect: &Suspect, run: &Run) -> bool {
    let seen = watched(suspect).max(if suspect.is_brief { total(suspect, 0..END, |tick| tick.visits) } else { 0 });
    run.knows_use() && !suspect.lengthens && seen.saturating_mul(GAINED_FOR_EACH_WATCHED) >= suspect.gain()
}

fn reads_more_and_more(suspect: &Suspect, survivors: u64, run: &Run) -> bool {
    // By the gain and not by the clock, on which the reads themselves slow the rise.
    let (from, to) = (suspect.from().live, suspect.to().live);
    let Some(middle) = suspect.steps().iter().find(|step| is_most((step.live - from).count, suspect.gain())) else {
        return false;
    };
    let halves = [suspect.ticks(run).start..run.tick_of(middle.moment), run.tick_of(middle.moment)..END];
    let [early_reads, late_reads] = halves.map(|half| total(suspect, half, |tick| tick.reads));
    let [early_gain, late_gain] = [middle.live - from, to - middle.live].map(|gain| gain.count);
    is_most(early_reads, survivors)
        && !suspect.is_levelling_off(run)
        && late_reads as f64 / late_gain as f64 > RISE_IN_READS * early_reads as f64 / early_gain as f64
}
