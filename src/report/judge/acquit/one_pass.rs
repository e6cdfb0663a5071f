//! It is one pass through a model, whose layers each keep something for the way back.
//!
//! That looks just like a loop that leaks at each step. But a loop reads the same weights at each step, and a pass reads each once.

use culeak_record::Uses;

use crate::judge::{Part, Reason, Run, Suspect, is_most};

/// One on the way forward, and one on the way back.
const VISITS_IN_A_PASS: u64 = 2;
/// A layer may give a weight to a few kernels.
const READS_IN_A_PASS: u64 = 4;

pub fn holds(suspect: &Suspect, _: Reason, run: &Run) -> bool {
    // The ticks of a brief rise are mostly other work.
    if suspect.subject.part != Part::InPass || suspect.is_brief {
        return false;
    }
    let ticks = suspect.ticks(run);
    let (mut read, mut read_once) = (0_u64, 0_u64);
    for weights in run.subjects.iter().filter(|subject| subject.part == Part::Weights).map(|subject| subject.tally) {
        let mut during = Uses::default();
        weights.uses.iter().take(ticks.end).skip(ticks.start).for_each(|tick| during.absorb(*tick));
        read = read.saturating_add(during.visits);
        let [visits, reads] = [VISITS_IN_A_PASS, READS_IN_A_PASS].map(|each| weights.peak.count.saturating_mul(each));
        if during.visits <= visits && during.reads <= reads {
            read_once = read_once.saturating_add(during.visits);
        }
    }
    is_most(read_once, read)
}
