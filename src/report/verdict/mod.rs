//! Telling growth from steady state, as a pure function of histories. `docs/reports.md` states the rule in words.

mod floor;
mod run;

use strum::Display;

use floor::Climb;
pub use floor::lasting;
pub use run::Run;

use crate::tally::Tally;

/// Fewer allocations are too little evidence.
const FEWEST_ALLOCATIONS: u64 = 8;
/// Programs make up to about this many buffers or streams in one go, as a set.
const LARGEST_SET: u64 = 32;
/// A pool takes a few segments while it meets each of a loop's sizes for the first time.
const POOL_WARM_UP_BYTES: u64 = 64 << 20;

/// Most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// Kept rising, even if it was all freed at the very end.
    Growing,
    /// Made once, a cache that levelled off, or a level saw-tooth.
    Steady,
    /// Came and went.
    Freed,
}

/// Whose objects are judged. Pools and libraries keep things by design, so more is asked of their growth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Program,
    Pool,
    Library,
}

/// The ticks between which a site grew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rise {
    pub start: usize,
    pub top: usize,
    /// It holds no more objects than it did, but each is larger than the last.
    pub lengthens: bool,
}

/// `Some` if the site is growing.
pub fn rise(site: &Tally, subject: Subject, run: &Run) -> Option<Rise> {
    piles_up(site, subject, run).map(|climb| rise_of(&climb, false)).or_else(|| lengthens(site, subject, run))
}

/// `Some` if sites that do not grow alone do so together, with whether each has a share in it.
///
/// Only their count is judged: the sum of unrelated sizes drifts.
pub fn shared_rise(sites: &[&Tally], subject: Subject, run: &Run) -> Option<(Rise, Vec<bool>)> {
    if sites.len() < 2 {
        return None;
    }
    let together = Tally::of(sites.iter().copied());
    let climb = piles_up(&together, subject, run)?;
    // A helper through which a program makes each of its few buffers.
    if together.peak.count <= LARGEST_SET && !has_turnover(&climb, run) {
        return None;
    }
    let mut sizes: Vec<u64> = sites.iter().map(|site| site.peak.bytes).collect();
    sizes.sort_unstable();
    let has_share = |site: &&Tally| {
        let held = |tick: usize| site.ticks[tick].floor.count;
        let kept = held(climb.end - 1).max(if site.total.count < FEWEST_ALLOCATIONS { site.live.count } else { 0 });
        let stands_out = site.total.count >= FEWEST_ALLOCATIONS || site.peak.bytes / 4 > sizes[sizes.len() / 2];
        kept > held(if stands_out { climb.start() + climb.length() / 4 } else { climb.start() })
    };
    Some((rise_of(&climb, false), sites.iter().map(has_share).collect()))
}

pub fn without_growth(site: &Tally) -> Verdict {
    let held = site.ticks.iter().filter(|tick| tick.floor.count > 0).count();
    let was_resident = site.ticks.len() >= 16 && held * 2 > site.ticks.len();
    if site.live.count > 0 || was_resident { Verdict::Steady } else { Verdict::Freed }
}

fn rise_of(climb: &Climb, lengthens: bool) -> Rise {
    Rise { start: climb.start(), top: climb.top(), lengthens }
}

/// Loading only allocates. A working loop also frees, about once for each object that it keeps at the least.
fn has_turnover(climb: &Climb, run: &Run) -> bool {
    run.turnover_during(climb) >= 0.45
}

fn piles_up(site: &Tally, subject: Subject, run: &Run) -> Option<Climb> {
    let is_warming_up =
        subject == Subject::Pool && site.peak.count <= LARGEST_SET && site.peak.bytes < POOL_WARM_UP_BYTES;
    if site.total.count < FEWEST_ALLOCATIONS || is_warming_up {
        return None;
    }
    let floors: Vec<u64> = site.ticks.iter().map(|tick| tick.floor.count).collect();
    Climb::find(&floors).filter(|climb| !levelled_off(site, climb) && is_unbounded(site, climb, subject, run))
}

fn lengthens(site: &Tally, subject: Subject, run: &Run) -> Option<Rise> {
    // Where short-lived objects grow alike, it is the program's input that gets longer.
    if subject != Subject::Program || site.total.count < FEWEST_ALLOCATIONS || run.widening_bytes > site.peak.bytes / 4
    {
        return None;
    }
    let floors: Vec<u64> = site.ticks.iter().map(|tick| tick.floor.bytes).collect();
    let climb = Climb::find(&floors)?;
    let active_ticks = site.ticks[climb.start()..climb.top()].iter().filter(|tick| tick.allocations > 0).count();
    let at_most_turns = climb.steps.len() >= 6 && climb.steps.len() * 2 > active_ticks;
    let replaces_its_own = site.total.count / 2 >= site.peak.count;
    let grows = at_most_turns && replaces_its_own && !climb.collapsed && !levelled_off(site, &climb);
    (grows && is_unbounded(site, &climb, subject, run)).then(|| rise_of(&climb, true))
}

/// A bounded buffer goes on allocating once it is full.
fn levelled_off(site: &Tally, climb: &Climb) -> bool {
    let later_ticks = site.ticks[climb.top()..climb.end].iter().rposition(|tick| tick.allocations > 0);
    later_ticks.is_some_and(|ticks| ticks > 2 * climb.longest_pause() + 1)
}

fn is_unbounded(site: &Tally, climb: &Climb, subject: Subject, run: &Run) -> bool {
    if !has_turnover(climb, run) {
        // With nothing else going on, a leak differs from loading only in that it does not stop.
        let is_tidy_set = site.live.count == 0 && site.peak.count <= LARGEST_SET && run.seconds_of(climb) < 0.25;
        return subject != Subject::Library && climb.reaches_last(10) && !run.outlasted(climb) && !is_tidy_set;
    }
    if subject != Subject::Program {
        return climb.reaches_last(5) && !run.outlasted(climb);
    }
    // If it stopped early, then so must the loop that it is in. A cache fills up while its loop goes on.
    let pause = climb.longest_pause() + 1;
    let stopped_with_its_loop = run.turnover_during(climb) >= 0.6
        && run.phase_ends_in(climb.top().saturating_sub(pause + 1)..climb.top() + pause);
    climb.reaches_last(5) || climb.length() * 20 >= climb.end * 9 || stopped_with_its_loop
}

#[cfg(test)]
mod tests;
