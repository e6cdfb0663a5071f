//! Keeps work that is done over and over to a small share of the time, however many processes the host has.

use std::time::{Duration, Instant};

/// Each second of work is paid off by this many that pass.
const PAYBACK: u32 = 100;

pub struct Allowance {
    interval: Duration,
    advance: Duration,
    paid_off_at: Instant,
    due_at: Instant,
}

impl Allowance {
    /// The work is due once in each `interval`, for as long as it owes no more than `advance`.
    pub fn new(interval: Duration, advance: Duration) -> Self {
        Self { interval, advance, paid_off_at: Instant::now(), due_at: Instant::now() }
    }

    pub fn spend(&mut self, time: Duration) {
        let now = Instant::now();
        self.paid_off_at = self.paid_off_at.max(now) + time * PAYBACK;
        let beyond_advance = (self.paid_off_at - now).saturating_sub(self.advance * PAYBACK);
        self.due_at = now + self.interval.max(beyond_advance);
    }

    pub fn time_until_due(&self) -> Duration {
        self.due_at.saturating_duration_since(Instant::now())
    }
}
