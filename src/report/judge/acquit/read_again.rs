//! It stopped rising, and the program then came back to its objects again and again: a model, a data set, a full cache.

use crate::judge::{Reason, Run, Suspect, usage};

/// One visit may be a gathering of results.
const FEWEST_VISITS: u64 = 2;

pub fn holds(suspect: &Suspect, usage: Reason, run: &Run) -> bool {
    if suspect.goes_on || matches!(usage, Reason::Unused | Reason::UseUnknown | Reason::Lengthens) {
        return false;
    }
    let visits = usage::total(suspect, suspect.ticks(run).end - 1..usage::END, |tick| tick.visits);
    visits / FEWEST_VISITS >= usage::watched(suspect)
}
