//! It is one pass through a model, whose layers each keep something for the way back.
//!
//! That looks just like a loop that leaks at each step. But a loop comes back to the same weights at each step, and a pass visits
//! each once. Reads would not tell, since a launch may name one weight several times.

use crate::judge::{Part, Reason, Run, Suspect, is_most};
use crate::words::sum;

/// One on the way forward, and one on the way back.
const VISITS_IN_A_PASS: u64 = 2;

pub fn holds(suspect: &Suspect, _: Reason, run: &Run) -> bool {
    if suspect.subject.part != Part::InPass {
        return false;
    }
    let ticks = suspect.ticks(run);
    let (mut visited, mut visited_once) = (0_u64, 0_u64);
    for weights in run.subjects.iter().filter(|subject| subject.part == Part::Weights).map(|subject| subject.tally) {
        let visits = sum(weights.uses.iter().take(ticks.end).skip(ticks.start).map(|tick| tick.visits));
        visited = visited.saturating_add(visits);
        if visits <= weights.peak.count.saturating_mul(VISITS_IN_A_PASS) {
            visited_once = visited_once.saturating_add(visits);
        }
    }
    // Within a tick or two, a loop too visits each weight only once. But it keeps more objects than there are weights.
    is_most(visited_once, visited) && is_most(visited_once, suspect.gain())
}
