//! Tells growth from steady state. `docs/verdicts.md` has the rule in words, with an example for each outcome.
//!
//! A loaded model, a filling cache and a leak all rise, so a curve's shape only raises a suspicion. Use decides:
//!
//! ```text
//!  suspect     survivors from several periods, or an object that keeps getting longer
//!  usage       what the program did with the old ones
//!  acquit      evidence that the rise is bounded. Nothing else makes a suspect steady
//!  decide      an error, a warning or, if it is too small to matter, nothing
//! ```
//!
//! All of it is measured in work, never in seconds, so time in which the program leaves the GPU alone changes nothing.

mod acquit;
mod decide;
mod run;
mod suspect;
mod usage;

use culeak_record::{Amount, Holder, Level};
use strum::{Display, EnumIter};

pub use self::acquit::is_garbage;
pub use self::decide::{BYTES_THAT_MATTER, LARGEST_SET, dismiss_small, matters};
pub use self::run::{Conditions, Run};
use self::suspect::Suspect;
use crate::tally::Tally;

/// A site that was never suspected and has nothing live is steady if it held something for most of this many ticks or more.
const TICKS_TO_BE_RESIDENT: usize = 16;

/// Rises are in step if no more than one such part of their span has only one of them.
const PARTS_OF_A_SPAN: u64 = 4;

/// Most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// Kept rising, even if it was all freed at the very end.
    Growing,
    /// Made once, or shown to be bounded.
    Steady,
    /// Came and went.
    Freed,
}

/// The evidence behind a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    // What was done with a suspect's objects.
    Unused,
    Reread,
    Lengthens,
    Waits,
    SmallViews,
    RanOut,
    UsedOnce,
    Sampled,
    OneSequence,
    MayBeGarbage,
    RisingSizes,
    UseUnknown,

    // What acquits it.
    ReadAgain,
    Evicts,
    SetUp,
    OnePass,
    LongerInput,
    BoundedHolder,
    OwnersCache,
    Garbage,

    /// It is not acquitted, but has no consequence.
    Small,
}

/// A site, or several that differ only in the callers of their line.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub tally: &'a Tally,
    pub part: Part,
    pub is_memory: bool,
    /// That of its device, if it occupies one.
    pub capacity: Option<u64>,
    pub holder: Option<&'a Holder>,
    /// Julia frees nothing until it collects.
    pub waits_for_collector: bool,
    /// Equal for the subjects of one line and kind.
    pub place: u64,
}

/// What a site's objects are to the program, as far as its stack tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Weights,
    /// What an optimizer has for each weight.
    OptimizerState,
    /// They are made inside a model's forward or backward pass.
    InPass,
    /// A library or a closed pool keeps them, by design.
    Cache,
    Other,
}

/// What became of a suspect.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub reasons: Vec<Reason>,
    /// `None` if it is steady.
    pub rise: Option<Rise>,
    /// The survivors that the program has stopped using, if that is known.
    pub unused: Option<Amount>,
    is_memory: bool,
    capacity: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rise {
    pub from: Level,
    pub to: Level,
    /// It holds no more objects than it did, but each is larger than the last.
    pub lengthens: bool,
    /// It had not stopped when the program's work on the GPU did.
    pub goes_on: bool,
    pub evidence: Reason,
    /// `growth`, and not only `possible_growth`.
    pub is_certain: bool,
}

/// `None` if it is not suspected. A rise has yet to pass [`dismiss_small`].
pub fn judge(subject: Subject, run: &Run) -> Option<Judgement> {
    let suspect = Suspect::find(subject, run)?;
    let usage = usage::of(&suspect, run);
    let acquittals = acquit::all(&suspect, usage, run);
    let (mut reasons, mut rise) = (vec![usage], None);
    if acquittals.is_empty() {
        let (evidence, is_certain) = decide::weigh(&suspect, usage, run);
        let Suspect { lengthens, goes_on, .. } = suspect;
        rise = Some(Rise { from: suspect.from(), to: suspect.to(), lengthens, goes_on, evidence, is_certain });
        reasons.extend((evidence != usage).then_some(evidence));
    }
    reasons.extend(acquittals);
    let Subject { is_memory, capacity, .. } = subject;
    Some(Judgement { reasons, rise, unused: usage::unused(&suspect, usage, run), is_memory, capacity })
}

pub fn without_growth(site: &Tally) -> Verdict {
    let held = site.ticks.iter().filter(|tick| tick.floor.count > 0).count();
    let was_resident = site.ticks.len() >= TICKS_TO_BE_RESIDENT && is_most(held as u64, site.ticks.len() as u64);
    if site.live.count > 0 || was_resident { Verdict::Steady } else { Verdict::Freed }
}

/// Wherever objects disagree, the majority decides.
fn is_most(part: u64, whole: u64) -> bool {
    part > whole / 2
}

impl Rise {
    pub fn gain(&self) -> Amount {
        self.to.live - self.from.live
    }

    /// Whether both began and ended together, as the piles of one cause do.
    pub fn is_in_step_with(&self, other: &Self) -> bool {
        let overlap = self.to.moment.min(other.to.moment).saturating_sub(self.from.moment.max(other.from.moment));
        let span = self.to.moment.max(other.to.moment).saturating_sub(self.from.moment.min(other.from.moment));
        span - overlap <= span / PARTS_OF_A_SPAN
    }
}

#[cfg(test)]
mod tests;
