//! The finding for a suspect that nothing acquits. Its severity is its consequence.

use culeak_record::Amount;

use super::{Judgement, Part, Reason, Rise, Run, Subject, Suspect, acquit};
use crate::tally::group_by;
use crate::words::{MIB, sum};

/// Programs and libraries keep fixed sets of up to this many things: a buffer for each level, a workspace for each stream.
pub const LARGEST_SET: u64 = 32;
/// A rise that is in doubt is worth a warning from here on, if it is also one of so many parts of its device.
pub const BYTES_THAT_MATTER: u64 = 64 * MIB;
const PARTS_OF_A_DEVICE: u64 = 256;
/// A few objects with less than this are nobody's problem. Nor are many with less than the next, once a script has ended.
const LEAST_BYTES_OF_FEW: u64 = 8 * MIB;
const LEAST_BYTES_OF_MANY: u64 = MIB;
/// Objects get larger if the later ones are this many times the size of the earlier. Less may be chance.
const WIDENING: f64 = 1.5;

/// The evidence that decides, and whether it shows a leak.
pub fn weigh(suspect: &Suspect, usage: Reason, run: &Run) -> (Reason, bool) {
    let Subject { holder, part, .. } = suspect.subject;
    let is_few = suspect.gain() <= LARGEST_SET;
    match usage {
        _ if acquit::may_be_garbage(suspect, run) => (Reason::MayBeGarbage, false),
        _ if part == Part::Cache && takes_ever_larger(suspect) => (Reason::RisingSizes, false),
        _ if part == Part::Cache && is_few => (usage, false),
        Reason::Unused => (usage, true),
        _ if holder.is_some_and(|holder| holder.view_bytes.is_some()) => (Reason::SmallViews, true),
        Reason::Lengthens if is_one_of_several(suspect, run) => (Reason::OneSequence, false),
        Reason::UsedOnce | Reason::Sampled if suspect.goes_on && run.ran_out() => (Reason::RanOut, true),
        Reason::UsedOnce | Reason::Sampled => (usage, false),
        Reason::Reread if is_few => (usage, false),
        Reason::UseUnknown if is_few && acquit::is_loading(suspect, run) => (usage, false),
        Reason::UseUnknown if suspect.is_levelling_off(run) => (usage, false),
        // A queue drains once nothing more is put in.
        Reason::Waits => (usage, !suspect.is_over_by(suspect.subject.tally.last_made, run)),
        _ => (usage, suspect.goes_on),
    }
}

/// One cause may keep a little at each of many sites, so the rises that are alike count together.
pub fn dismiss_small<'a>(judgements: impl Iterator<Item = &'a mut Judgement>, run: &Run) {
    let rises = judgements.filter_map(|judgement| Some((judgement.rise?, judgement)));
    let small = rises.filter(|(rise, judgement)| !has_consequence(rise, rise.gain(), judgement, run));
    let likeness = |rise: &Rise| {
        (rise.evidence as u8, rise.is_certain, run.tick_of(rise.from.moment), run.tick_of(rise.to.moment))
    };
    for alike in group_by(small, |(rise, _)| likeness(rise)) {
        let bytes = sum(alike.iter().map(|(rise, _)| rise.gain().bytes));
        for (rise, judgement) in alike {
            if !has_consequence(&rise, Amount { bytes, ..rise.gain() }, judgement, run) {
                judgement.rise = None;
                judgement.reasons.push(Reason::Small);
            }
        }
    }
}

fn has_consequence(rise: &Rise, gain: Amount, judgement: &Judgement, run: &Run) -> bool {
    // The driver's tables fill with objects that have no bytes, and a process that runs on will add more.
    let adds_up = gain.bytes >= LEAST_BYTES_OF_MANY || !(judgement.is_memory && run.is_ended_script());
    match rise.evidence {
        Reason::MayBeGarbage => gain.bytes >= LEAST_BYTES_OF_FEW,
        _ if rise.is_certain => gain.bytes >= LEAST_BYTES_OF_FEW || gain.count > LARGEST_SET && adds_up,
        _ => matters(gain.bytes, judgement.capacity),
    }
}

pub fn matters(bytes: u64, capacity: Option<u64>) -> bool {
    bytes >= BYTES_THAT_MATTER.max(capacity.unwrap_or(0) / PARTS_OF_A_DEVICE)
}

/// A pool keeps what it took for smaller requests. A leak's objects are as large at its end as at its start.
fn takes_ever_larger(suspect: &Suspect) -> bool {
    let middle = suspect.steps()[suspect.steps().len() / 2 - 1].live;
    let [earlier, later] =
        [middle - suspect.from().live, suspect.to().live - middle].map(|gain| gain.bytes as f64 / gain.count as f64);
    later > WIDENING * earlier
}

/// A sequence that is being generated lengthens the keys and the values of each layer alike.
fn is_one_of_several(suspect: &Suspect, run: &Run) -> bool {
    let (tally, steps) = (suspect.subject.tally, suspect.steps());
    let is_twin = |other: &Subject| !std::ptr::eq(other.tally, tally) && other.tally.peak == tally.peak;
    steps[steps.len() / 2..].iter().all(|step| step.live.count > 1) || run.subjects.iter().any(is_twin)
}
