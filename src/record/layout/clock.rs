//! The work clock. How its moments fall into ticks follows from their number alone.

use super::{Seconds, Word, words};
use crate::Clock;

pub const TICKS: usize = 64;

/// The base-two logarithm of a tick's length, once there have been this many moments.
#[inline]
pub(super) fn scale(moments: u64) -> u32 {
    (u64::BITS - moments.saturating_sub(1).leading_zeros()).saturating_sub(TICKS.ilog2())
}

/// The number of ticks that this many moments have begun.
#[inline]
pub(super) fn ticks(moments: u64) -> usize {
    moments.checked_sub(1).map_or(0, |last| (last >> scale(moments)) as usize + 1)
}

/// Whether the moments from `before` up to `after` all belong to a tick that had already begun.
#[inline]
pub(super) fn same_tick(before: u64, after: u64) -> bool {
    before != 0 && ((before - 1) ^ after.wrapping_sub(1)) >> scale(before) == 0
}

words! {
    pub struct ClockWords {
        moments: Word,
        last_seconds: Seconds,
        /// The moments for which `tick_starts` is complete.
        stamped: Word,
        tick_starts: [Seconds; TICKS],
    }
}

impl ClockWords {
    #[inline]
    pub fn moments(&self) -> u64 {
        self.moments.get()
    }

    #[inline]
    pub fn moments_per_tick(&self) -> u64 {
        1 << scale(self.moments())
    }

    /// Returns the new number of moments, and whether a tick began, which the caller must then [`Self::stamp`].
    #[inline]
    pub fn advance(&self, moments: u64, seconds: f64) -> (u64, bool) {
        let before = self.moments.add_shared(moments);
        self.last_seconds.set(seconds);
        let after = before.wrapping_add(moments);
        (after, !same_tick(before, after))
    }

    /// Adds one moment, unless that would begin a tick.
    #[inline(always)]
    pub fn advance_within_tick(&self) -> bool {
        let before = self.moments();
        let is_within = same_tick(before, before.wrapping_add(1));
        if is_within {
            self.moments.add_shared(1);
        }
        is_within
    }

    /// Whether a tick has begun that has no time yet.
    #[inline]
    pub fn awaits_stamp(&self) -> bool {
        !same_tick(self.stamped.get(), self.moments())
    }

    /// Gives the ticks that have begun their time. One thread at a time may call this.
    pub fn stamp(&self, seconds: f64) {
        let (stamped, moments) = (self.stamped.get(), self.moments());
        let mut known = ticks(stamped);
        for _ in scale(stamped)..scale(moments) {
            known = known.div_ceil(2);
            for tick in 0..known {
                self.tick_starts[tick].set(self.tick_starts[2 * tick].get());
            }
        }
        self.tick_starts.iter().take(ticks(moments)).skip(known).for_each(|start| start.set(seconds));
        self.stamped.set(moments);
    }

    /// For a private copy, whose writer may have stopped between an advance and its stamp.
    pub(crate) fn read(&self) -> Clock {
        self.stamp(self.last_seconds.get());
        let mut latest = 0.0_f64;
        let starts = self.tick_starts.iter().take(ticks(self.moments())).map(|start| {
            latest = latest.max(start.get());
            latest
        });
        let tick_starts = starts.collect();
        Clock {
            moments: self.moments(),
            moments_per_tick: self.moments_per_tick(),
            tick_starts,
            last_seconds: latest.max(self.last_seconds.get()),
        }
    }
}
