//! Finds the stretch over which a level rose at a steady pace with the program's work.
//!
//! The input is a staircase: the moments at which the level rose for good. The climb is the longest stretch, up to the last
//! step, that gains in each of its thirds and does not slow down:
//!
//! ```text
//!  level │               ▁▂▃▄▅▆▇█        │          ▅▆▆▇▇▇███      │      ████████
//!        │    ▇▇▇▇▇▇▇▇▇▇                 │   ▁▂▃▄                  │▁▁▁▁▁▁
//!        └──── a load, then a leak       └─── a cache fills        └─── one step
//!                        ╰─climb─╯            none: it slows            none: too few steps
//! ```

/// Two stages of set-up or a lazy start make a few steps. So many, at an even pace, are a habit.
const FEWEST_STEPS: usize = 5;
/// The last third must gain this much of what an earlier one did. A cache that misses less and less, and a pool that meets
/// new sizes ever more rarely, gain under half.
const LEAST_SLOWING: f64 = 0.6;
/// A third with less of the gain than this is a pause, and the stretch is not one climb.
const LEAST_SHARE: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub moment: u64,
    pub level: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Climb {
    /// The level before the first step, and that step's moment.
    pub start: Step,
    pub top: Step,
    /// The most moments between two steps.
    pub longest_pause: u64,
}

/// Each level is lowered to any later one that undercuts it. The first step of the result is where it all starts from.
fn staircase(levels: &[Step]) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for &step in levels.iter().rev() {
        match steps.last_mut() {
            Some(later) if step.level >= later.level => later.moment = step.moment.min(later.moment),
            Some(later) if step.moment >= later.moment => {}
            _ => steps.push(step),
        }
    }
    steps.reverse();
    steps
}

impl Climb {
    /// `levels` may rise and fall. Also returns how many of the last were left out, as the unfinished tooth of a saw.
    pub fn among(levels: &[Step]) -> Option<(Self, usize)> {
        let saw = Saw::of(levels);
        if let Some(climb) = Self::find(&staircase(levels)).filter(|climb| climb.gain() / 2 > saw.deepest_fall) {
            return Some((climb, 0));
        }
        // A rise that is small beside the falls may be chance, unless it has gone on for most of the time.
        let climb = Self::find(&staircase(&levels[..saw.last_tooth]))?;
        (climb.length() >= climb.top.moment / 2).then_some((climb, levels.len() - saw.last_tooth))
    }

    fn find(steps: &[Step]) -> Option<Self> {
        (1..=steps.len().checked_sub(FEWEST_STEPS)?).find_map(|first| Self::from_step(steps, first))
    }

    fn from_step(steps: &[Step], first: usize) -> Option<Self> {
        let (start, top) = (Step { moment: steps[first].moment, level: steps[first - 1].level }, *steps.last()?);
        let longest_pause = steps[first..].windows(2).map(|pair| pair[1].moment - pair[0].moment).max()?;
        let climb = Self { start, top, longest_pause };
        let level = |thirds: f64| level_at(steps, start.moment as f64 + climb.length() as f64 * thirds / 3.0);
        let [early, middle, late] = [0.0, 1.0, 2.0].map(|third| level(third + 1.0) - level(third));
        let gain = early + middle + late;
        let is_even = early.min(middle) >= LEAST_SHARE * gain && longest_pause <= climb.length() / 2;
        // The tail of any slowing curve looks straight. So a climb is most of all the rising, or faster than what came before.
        let is_most = climb.length() / 3 >= (top.moment - steps[1].moment) / 4;
        let is_tail = !is_most && level(0.0) - level(-3.0) > gain;
        (is_even && late >= LEAST_SLOWING * early.max(middle) && !is_tail).then_some(climb)
    }

    pub fn length(&self) -> u64 {
        self.top.moment - self.start.moment
    }

    pub fn gain(&self) -> u64 {
        self.top.level - self.start.level
    }

    /// Whether the next step would have come by this moment, had the climb gone on. `grain` is how coarse its moments are.
    pub fn is_over_by(&self, moment: u64, grain: u64) -> bool {
        moment.saturating_sub(self.top.moment) > self.longest_pause.saturating_mul(2).saturating_add(grain)
    }
}

/// Between two steps it takes the line that joins them, so that it matters little where a third happens to end.
fn level_at(steps: &[Step], moment: f64) -> f64 {
    let next = steps.partition_point(|step| step.moment as f64 <= moment);
    let (before, after) = (steps[next.saturating_sub(1)], steps[next.min(steps.len() - 1)]);
    let part = (moment - before.moment as f64) / (after.moment - before.moment).max(1) as f64;
    before.level as f64 + (after.level - before.level) as f64 * part
}

/// The falls among some levels. Nothing has undercut the last tooth of a saw only because the run ended, so it is no climb.
struct Saw {
    deepest_fall: u64,
    /// Where the last tooth begins, or the end if what follows the last fall is too long to be one.
    last_tooth: usize,
}

impl Saw {
    fn of(levels: &[Step]) -> Self {
        let (mut least_later, mut deepest_fall, mut last_fall) = (u64::MAX, 0, None);
        let (mut tooth, mut longest_tooth) = (0, 0);
        for (position, &Step { level, .. }) in levels.iter().enumerate().rev() {
            least_later = least_later.min(level);
            deepest_fall = deepest_fall.max(level - least_later);
            tooth = if level > least_later { tooth + 1 } else { 0 };
            longest_tooth = longest_tooth.max(tooth);
            last_fall = last_fall.or((tooth > 0).then_some(position + 2));
        }
        let last_tooth = last_fall.filter(|start| levels.len() - start <= 2 * (longest_tooth + 1));
        Self { deepest_fall, last_tooth: last_tooth.unwrap_or(levels.len()) }
    }
}
