//! What the rest of the program did, against which one site's climb is judged.

use std::ops::Range;

use culeak_record::{Amount, Clock};

use super::floor::Climb;
use crate::tally::Tally;

pub struct Run {
    tick_starts: Vec<f64>,
    end_seconds: f64,
    /// How long the program may take to shut down.
    shutdown_seconds: f64,
    /// For each tick: all allocations, and those that took the place of a freed one.
    allocations: Vec<f64>,
    turnover: Vec<f64>,
    /// For each tick, whether a site of short-lived objects allocated in it for the last time.
    phase_ends: Vec<bool>,
    /// The most bytes at a site whose short-lived objects got larger and larger.
    pub widening_bytes: u64,
}

impl Run {
    pub fn new<'a>(clock: &Clock, end_seconds: f64, is_native: bool, sites: impl Iterator<Item = &'a Tally>) -> Self {
        let ticks = clock.tick_starts.len();
        let mut run = Self {
            tick_starts: clock.tick_starts.clone(),
            end_seconds,
            shutdown_seconds: if is_native { 0.5 } else { 3.0 },
            allocations: vec![0.0; ticks],
            turnover: vec![0.0; ticks],
            phase_ends: vec![false; ticks],
            widening_bytes: 0,
        };
        for site in sites {
            let recycled = site.total.count.saturating_sub(site.peak.count) as f64 / site.total.count.max(1) as f64;
            for (index, tick) in site.ticks.iter().enumerate() {
                run.allocations[index] += tick.allocations as f64;
                run.turnover[index] += tick.allocations as f64 * recycled;
            }
            if recycled >= 0.75
                && let Some(last) = site.ticks.iter().rposition(|tick| tick.allocations > 0)
            {
                run.phase_ends[last] = true;
                run.widening_bytes = run.widening_bytes.max(if widens(site) { site.peak.bytes } else { 0 });
            }
        }
        run
    }

    /// The share of the program's allocations during the climb that took the place of freed ones.
    pub fn turnover_during(&self, climb: &Climb) -> f64 {
        let during = |figures: &[f64]| figures[climb.start()..climb.top()].iter().sum::<f64>();
        during(&self.turnover) / during(&self.allocations).max(1.0)
    }

    pub fn phase_ends_in(&self, ticks: Range<usize>) -> bool {
        self.phase_ends.iter().take(ticks.end).skip(ticks.start).any(|&ends| ends)
    }

    pub fn seconds_of(&self, climb: &Climb) -> f64 {
        // The first tick holds the program's start-up.
        self.tick_starts[climb.top()] - self.tick_starts[climb.steps[0]]
    }

    /// Whether the program went on for much longer than the climb took. Work that allocates nothing has no ticks.
    pub fn outlasted(&self, climb: &Climb) -> bool {
        self.end_seconds - self.tick_starts[climb.top()] > (4.0 * self.seconds_of(climb)).max(self.shutdown_seconds)
    }
}

fn widens(site: &Tally) -> bool {
    if site.ticks[site.ticks.len() * 3 / 4..].iter().all(|tick| tick.floor.bytes > 0) {
        return is_cache_of_one_request(site);
    }
    let seen: Vec<u64> = site.ticks.iter().map(|tick| tick.end_bytes).filter(|&bytes| bytes > 0).collect();
    let largest = |bytes: &[u64]| bytes.iter().copied().max().unwrap_or(0);
    match seen.len() / 3 {
        // Ticks can keep step with the loop and never end while one is live. Then all that shows is that sizes vary.
        0 => mean(site.peak) / 3 > mean(site.total) / 2,
        third => largest(&seen[seen.len() - third..]) / 3 > largest(&seen[..third]) / 2,
    }
}

/// A tensor for each of a model's layers, which get longer together and are then all dropped.
fn is_cache_of_one_request(site: &Tally) -> bool {
    const FEWEST_LAYERS: u64 = 2;
    let floor_at = |quarter: usize| site.ticks[site.ticks.len() * quarter / 4].floor;
    site.live.count == 0
        && floor_at(3).count >= FEWEST_LAYERS
        && mean(floor_at(3)) > mean(floor_at(2))
        && floor_at(3).count == floor_at(2).count
}

fn mean(amount: Amount) -> u64 {
    amount.bytes / amount.count.max(1)
}
