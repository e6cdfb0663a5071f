//! Finds the steps by which a site rose for good.
//!
//! ```text
//!  floor      ▁▁▃▃▅▅▇▇█         ▁▃▅▇▁▃▅▇▁▃        ▁▁▇▇▇▇▇▇▇
//!  steps        ╵ ╵ ╵ ╵                  ╵          ╵
//!             a suspect         what fell again   set-up
//! ```

use std::ops::Range;

use culeak_record::{Amount, Level};

use super::decide::LARGEST_SET;
use super::{Run, Subject, is_most};
use crate::tally::Tally;

/// Set-up in stages makes a step or two, and a warm-up another. This many are a habit.
pub const FEWEST_STEPS: usize = 4;
/// A rise that gains no more than one such part in its second half is levelling off.
const PARTS_OF_A_GAIN: u64 = 4;
/// A rise has stopped when this many of its longest pauses have passed without a step.
const PAUSES_UNTIL_OVER: u64 = 2;
/// A site that replaces its objects makes at least this many for each that it holds.
const MADE_FOR_EACH_HELD: u64 = 2;

pub struct Suspect<'a> {
    pub subject: Subject<'a>,
    /// The level that it started from, and then each step's.
    levels: Vec<Level>,
    /// The rise is in the size of its objects, and not in their number.
    pub lengthens: bool,
    /// It took place within a few ticks, and shows only among the site's highs.
    pub is_brief: bool,
    pub goes_on: bool,
    /// The most that it ever gave back before its last allocation, in the rise's unit.
    pub deepest_fall: u64,
}

impl<'a> Suspect<'a> {
    pub fn find(subject: Subject<'a>, run: &Run) -> Option<Self> {
        let tally = subject.tally;
        let mut found = None;
        if tally.peak.count >= FEWEST_STEPS as u64 {
            found = Self::among_floors(subject, false, run).or_else(|| Self::among_highs(subject, run));
        }
        if found.is_none() && tally.total.count / MADE_FOR_EACH_HELD >= tally.peak.count {
            found = Self::among_floors(subject, true, run);
        }
        found.map(|suspect| Self { goes_on: !suspect.is_over_by(run.moments(), run), ..suspect })
    }

    fn among_floors(subject: Subject<'a>, lengthens: bool, run: &Run) -> Option<Self> {
        let tally = subject.tally;
        let mut floors = floors_until_clean_up(tally, lengthens, run).rev();
        let (mut levels, mut lowest, mut deepest_fall) = (Vec::new(), floors.next()?, 0);
        for floor in floors {
            let (level, later) = (unit(floor.live, lengthens), unit(lowest.live, lengthens));
            if level < later {
                levels.push(lowest);
                lowest = floor;
            } else {
                lowest = Level { live: lowest.live, ..floor };
                deepest_fall = deepest_fall.max(level - later);
            }
        }
        if levels.len() < FEWEST_STEPS {
            return None;
        }
        levels.push(lowest);
        levels.reverse();
        // A few first steps that are further from the rest than the rest is long are set-up, and no part of the rise.
        let end = levels[levels.len() - 1].moment;
        let is_apart =
            |pair: &[Level]| pair[1].moment.saturating_sub(pair[0].moment) > end.saturating_sub(pair[1].moment);
        let set_up = levels[..=FEWEST_STEPS.min(levels.len() - FEWEST_STEPS)].windows(2).rposition(is_apart);
        levels.drain(..set_up.unwrap_or(0));
        let before_first_step = run.floor(tally, run.tick_of(levels[1].moment.saturating_sub(1)));
        levels[0] = Level { live: levels[0].live, ..before_first_step };
        Some(Self { subject, levels, lengthens, is_brief: false, goes_on: false, deepest_fall })
    }

    /// A tick is a part of the whole run, so in a server that has been up for a month, a leak takes days to show in them.
    fn among_highs(subject: Subject<'a>, run: &Run) -> Option<Self> {
        let highs = &subject.tally.highs;
        let start = highs.last()?.moment.saturating_sub(run.moments_per_tick().saturating_mul(FEWEST_STEPS as u64));
        let levels: Vec<Level> = highs.iter().copied().filter(|high| high.moment >= start).collect();
        let suspect = Self { subject, levels, lengthens: false, is_brief: true, goes_on: false, deepest_fall: 0 };
        let held_later = run.floor(subject.tally, run.tick_of(subject.tally.last_made) + 1).live.count;
        let has_stayed = subject.tally.total == subject.tally.peak || is_most(held_later, suspect.to().live.count);
        (suspect.gain() > LARGEST_SET && has_stayed).then_some(suspect)
    }

    pub fn from(&self) -> Level {
        self.levels[0]
    }

    pub fn to(&self) -> Level {
        self.levels[self.levels.len() - 1]
    }

    pub fn steps(&self) -> &[Level] {
        &self.levels[1..]
    }

    pub fn gain(&self) -> u64 {
        unit(self.to().live - self.from().live, self.lengthens)
    }

    /// Those in which it made what it gained. A step shows in the floor of the tick after.
    pub fn ticks(&self, run: &Run) -> Range<usize> {
        run.tick_of(self.from().moment)..run.tick_of(self.to().moment.saturating_sub(1)) + 1
    }

    pub fn is_levelling_off(&self, run: &Run) -> bool {
        let ticks = self.ticks(run);
        let late_gain = self.to().live - run.floor(self.subject.tally, ticks.start.midpoint(ticks.end)).live;
        !self.is_brief && unit(late_gain, self.lengthens) <= self.gain() / PARTS_OF_A_GAIN
    }

    /// Whether the next step would have come by this moment, at the pace of the later ones.
    pub fn is_over_by(&self, moment: u64, run: &Run) -> bool {
        let middle = self.from().moment.midpoint(self.to().moment);
        let later = self.levels.windows(2).filter(|pair| pair[1].moment >= middle);
        let longest_pause = later.map(|pair| pair[1].moment.saturating_sub(pair[0].moment)).max();
        let grain = if self.is_brief { 0 } else { run.moments_per_tick() };
        let patience = longest_pause.unwrap_or(0).saturating_mul(PAUSES_UNTIL_OVER).saturating_add(grain);
        moment.saturating_sub(self.to().moment) > patience
    }
}

/// What piled up until a clean-up still piled up. So the floors end where they fall, from the tick of the last allocation on.
fn floors_until_clean_up(tally: &Tally, lengthens: bool, run: &Run) -> impl DoubleEndedIterator<Item = Level> {
    let last_tick = run.tick_of(tally.last_made.saturating_sub(1));
    let level = |tick: usize| unit(run.floor(tally, tick).live, lengthens);
    let end = (last_tick.max(1)..=last_tick + 1).find(|&tick| level(tick) < level(tick - 1)).unwrap_or(last_tick + 2);
    // Where nothing was freed before the last allocation, the top is known even if no tick has it for its floor.
    let top =
        (tally.total == tally.peak).then(|| Level { live: tally.peak, ..run.floor(tally, end.min(last_tick + 1)) });
    (0..end).map(|tick| run.floor(tally, tick)).chain(top)
}

fn unit(amount: Amount, lengthens: bool) -> u64 {
    if lengthens { amount.bytes } else { amount.count }
}
