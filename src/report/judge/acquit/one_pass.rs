//! It is one pass through a model, whose layers each keep something for the way back.
//!
//! That looks just like a loop that leaks at each step. But a loop reads the same weights at each step, and a pass reads each once.

use crate::judge::{Part, Reason, Run, Suspect, is_most};
use crate::words::sum;

/// One on the way forward, and one on the way back.
const VISITS_IN_A_PASS: u64 = 2;

pub fn holds(suspect: &Suspect, _: Reason, run: &Run) -> bool {
    if suspect.subject.part != Part::InPass {
        return false;
    }
    let ticks = suspect.ticks(run);
    let (mut read, mut read_once) = (0_u64, 0_u64);
    for weights in run.subjects.iter().filter(|subject| subject.part == Part::Weights).map(|subject| subject.tally) {
        let visits = sum(weights.uses.iter().take(ticks.end).skip(ticks.start).map(|tick| tick.visits));
        read = read.saturating_add(visits);
        if visits <= weights.peak.count.saturating_mul(VISITS_IN_A_PASS) {
            read_once = read_once.saturating_add(visits);
        }
    }
    is_most(read_once, read)
}
