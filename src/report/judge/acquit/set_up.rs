//! The program did nothing but make objects, and then went on to its work.

use crate::judge::{Part, Reason, Run, Suspect};
use crate::words::sum;

/// Loading spends the allocation, and a copy or a kernel or two, on each object.
const MOMENTS_TO_LOAD: u64 = 4;
/// What is only set aside takes the allocation and a fill.
const MOMENTS_TO_RESERVE: u64 = 2;

pub fn holds(suspect: &Suspect, usage: Reason, run: &Run) -> bool {
    let most_moments = match (suspect.subject.part, usage) {
        (_, Reason::Lengthens) | (Part::InPass, Reason::Unused | Reason::UseUnknown) => return false,
        (Part::Weights | Part::OptimizerState, _) | (_, Reason::UsedOnce) => MOMENTS_TO_LOAD,
        _ if suspect.goes_on && !may_hide_work_after(suspect, run) => return false,
        (_, Reason::Unused) => MOMENTS_TO_RESERVE,
        _ => MOMENTS_TO_LOAD,
    };
    moments_for_each_object(suspect, run) <= most_moments
}

pub fn is_loading(suspect: &Suspect, run: &Run) -> bool {
    moments_for_each_object(suspect, run) <= MOMENTS_TO_LOAD
}

/// Over the objects that all sites gained.
fn moments_for_each_object(suspect: &Suspect, run: &Run) -> u64 {
    // The ticks at either end have other work in them too, but a brief rise has no others.
    let (first, last, ticks) = match *suspect.steps() {
        [first, .., last, _] if !suspect.is_brief => (first, last, run.tick_of(first.moment)..run.tick_of(last.moment)),
        _ => (suspect.from(), suspect.to(), suspect.ticks(run)),
    };
    let gain = |tally| (run.floor(tally, ticks.end).live - run.floor(tally, ticks.start).live).count;
    let own = gain(suspect.subject.tally).max(1);
    let all = sum(run.subjects.iter().map(|subject| gain(subject.tally))).max(own);
    let kept = (last.live - first.live).count.saturating_mul(all) / own;
    last.moment.saturating_sub(first.moment) / kept.max(1)
}

/// Where launches were not counted, a long time after the last allocation may have been the work that a load was for.
fn may_hide_work_after(suspect: &Suspect, run: &Run) -> bool {
    const LEAST_SECONDS: f64 = 1.0;
    let (from, to) = (suspect.from().seconds, suspect.to().seconds);
    !run.conditions.counts_launches && !run.ran_out() && run.snapshot.seconds - to > (to - from).max(LEAST_SECONDS)
}
