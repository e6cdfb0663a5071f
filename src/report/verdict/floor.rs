//! The shape of a floor: the least that was held in each tick.

/// A floor that rose for good, several times.
#[derive(Clone, Debug)]
pub struct Climb {
    /// The ticks whose floor was higher than the one before, and was never undercut.
    pub steps: Vec<usize>,
    /// The number of ticks that were judged.
    pub end: usize,
    /// Each tick's floor, lowered to any later one that undercuts it.
    lasting: Vec<u64>,
    /// At some time, most of what was held was let go.
    pub collapsed: bool,
}

const FEWEST_STEPS: usize = 4;

pub fn lasting(floors: &[u64]) -> Vec<u64> {
    let mut lasting = floors.to_vec();
    for tick in (1..lasting.len()).rev() {
        lasting[tick - 1] = lasting[tick - 1].min(lasting[tick]);
    }
    lasting
}

/// Cuts off a clean-up in the last sixth of the run: what piled up until then still piled up.
pub fn before_clean_up(floors: &[u64]) -> &[u64] {
    let earliest = floors.len().saturating_sub(floors.len().div_ceil(6) + 1);
    match ((earliest..floors.len()).max_by_key(|&tick| floors[tick]), floors.last()) {
        (Some(top), Some(&last)) if last < floors[top].div_ceil(2) => &floors[..=top],
        _ => floors,
    }
}

/// Cuts off the last tooth of a saw, which nothing has undercut only because the run ended.
fn before_last_tooth(floors: &[u64]) -> &[u64] {
    let is_undercut: Vec<bool> = floors.iter().zip(lasting(floors)).map(|(floor, lasting)| *floor > lasting).collect();
    let longest_tooth = is_undercut.split(|is_undercut| !is_undercut).map(<[bool]>::len).max().unwrap_or(0);
    match is_undercut.iter().rposition(|&is_undercut| is_undercut) {
        Some(fall) if floors.len() - (fall + 2) <= 2 * (longest_tooth + 1) => &floors[..fall + 2],
        _ => floors,
    }
}

impl Climb {
    /// `None` unless the floor rose in four ticks or more, over a quarter of the run or more, without dying down.
    pub fn find(all_floors: &[u64]) -> Option<Self> {
        // Most sites end here, and a large run has millions.
        if all_floors.windows(2).filter(|pair| pair[1] > pair[0]).count() < FEWEST_STEPS {
            return None;
        }
        let floors = before_last_tooth(before_clean_up(all_floors));
        let lasting = lasting(floors);
        let steps: Vec<usize> = (1..lasting.len()).filter(|&tick| lasting[tick] > lasting[tick - 1]).collect();
        let collapsed = floors.windows(2).any(|pair| pair[1] < pair[0] / 2);
        let climb = Self { steps, end: floors.len(), lasting, collapsed };
        (climb.steps.len() >= FEWEST_STEPS && climb.length() * 4 >= all_floors.len() && !climb.dies_down())
            .then_some(climb)
    }

    /// The tick whose allocations made the first step.
    pub fn start(&self) -> usize {
        self.steps[0] - 1
    }

    pub fn top(&self) -> usize {
        self.steps[self.steps.len() - 1]
    }

    pub fn length(&self) -> usize {
        self.top() - self.start()
    }

    pub fn longest_pause(&self) -> usize {
        self.steps.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0)
    }

    /// Whether it rose in the last of so many equal parts of the run.
    pub fn reaches_last(&self, parts: usize) -> bool {
        (self.end - 1 - self.top()) * parts <= self.end
    }

    /// A cache that is filled on demand gains less and less. A leak that follows a load does so only at first.
    fn dies_down(&self) -> bool {
        let first = self.steps[0];
        let level = |sixth: usize| self.lasting[first + (self.top() - first) * sixth / 6] as f64;
        let gain = |from: usize, to: usize| level(to) - level(from);
        gain(0, 2) > 3.0 * gain(4, 6) && gain(1, 3) > gain(3, 6)
    }
}
