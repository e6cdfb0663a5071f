//! The rest of the process, against which one suspect is judged.

use culeak_record::{Level, Note, Snapshot, State};

use super::{Reason, Subject};
use crate::tally::Tally;

pub struct Run<'a> {
    pub snapshot: &'a Snapshot,
    /// Every site that may grow.
    pub subjects: &'a [Subject<'a>],
    pub conditions: Conditions,
}

#[derive(Clone, Copy)]
pub struct Conditions {
    pub is_native: bool,
    /// The clock of format 1 counts only allocations.
    pub counts_launches: bool,
    /// For showing which programs need an acquittal.
    pub without: Option<Reason>,
}

impl Run<'_> {
    /// Whether kernels' arguments could be read.
    pub fn knows_use(&self) -> bool {
        !self.snapshot.notes.iter().any(|note| matches!(note, Note::ArgumentsUnread { .. }))
    }

    pub fn is_ended_script(&self) -> bool {
        !self.conditions.is_native && matches!(self.snapshot.state, State::Exited(_))
    }

    pub fn ran_out(&self) -> bool {
        self.snapshot.failures.iter().any(|failure| !failure.recovered)
    }

    pub fn moments(&self) -> u64 {
        self.snapshot.clock.moments
    }

    pub fn moments_per_tick(&self) -> u64 {
        self.snapshot.clock.moments_per_tick.max(1)
    }

    pub fn tick_of(&self, moment: u64) -> usize {
        ((moment / self.moments_per_tick()) as usize).min(self.snapshot.clock.tick_starts.len().saturating_sub(1))
    }

    /// The least that it held in a tick or, past the last, what it holds now.
    pub fn floor(&self, tally: &Tally, tick: usize) -> Level {
        let clock = &self.snapshot.clock;
        match (tally.ticks.get(tick), clock.tick_starts.get(tick)) {
            (Some(figures), Some(&seconds)) => {
                Level { moment: (tick as u64).saturating_mul(self.moments_per_tick()), seconds, live: figures.floor }
            }
            _ => Level { moment: clock.moments, seconds: clock.last_seconds, live: tally.live },
        }
    }
}
