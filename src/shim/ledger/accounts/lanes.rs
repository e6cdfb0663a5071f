//! Which lock a thread posts under.
//!
//! Threads share one lane, and so one lock, which makes every peak exact. A thread that keeps colliding there steps aside
//! to a lane with counters of its own, until it slows down. Readers add the lanes up.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use culeak_record::Role;

use super::{Account, Accounts, LANES, LaneState};
use crate::guest::Guard;

const WINDOW_SECONDS: f64 = 0.02;
const COLLISIONS_TO_STEP_ASIDE: u32 = 16;
const EVENTS_TO_STAY_ASIDE: u32 = 256;

/// Whether a thread uses the shared lane or one of its own, and what that is decided from.
#[derive(Default)]
pub struct LaneChoice {
    side_lane: usize,
    is_aside: bool,
    window_end: f64,
    collisions: u32,
    events: u32,
}

impl LaneChoice {
    #[inline]
    fn count_event(&mut self, now: f64) {
        if now >= self.window_end {
            self.is_aside &= self.events >= EVENTS_TO_STAY_ASIDE && now < self.window_end + 5.0 * WINDOW_SECONDS;
            (self.window_end, self.collisions, self.events) = (now + WINDOW_SECONDS, 0, 0);
        }
        self.events = self.events.saturating_add(1);
    }

    #[cold]
    fn count_collision(&mut self) {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        self.collisions += 1;
        if self.collisions >= COLLISIONS_TO_STEP_ASIDE {
            self.is_aside = true;
            if self.side_lane == 0 {
                self.side_lane = 1 + NEXT.fetch_add(1, Relaxed) % (LANES - 1);
            }
        }
    }
}

impl Accounts {
    #[inline(always)]
    pub(super) fn enter_lane(
        &self,
        shared: &'static Account,
        lane_choice: &mut LaneChoice,
        now: f64,
    ) -> io::Result<(Guard<'_, LaneState>, &'static Account)> {
        lane_choice.count_event(now);
        match (!lane_choice.is_aside).then(|| self.lanes[0].0.try_lock()).flatten() {
            Some(lane) => Ok((lane, shared)),
            None => self.enter_lane_in_traffic(shared, lane_choice),
        }
    }

    #[inline(never)]
    fn enter_lane_in_traffic(
        &self,
        shared: &'static Account,
        lane_choice: &mut LaneChoice,
    ) -> io::Result<(Guard<'_, LaneState>, &'static Account)> {
        if !lane_choice.is_aside {
            lane_choice.count_collision();
            return Ok((self.lanes[0].0.lock(), shared));
        }
        let mut lane = self.lanes[lane_choice.side_lane].0.lock();
        if let Some(&account) = lane.accounts.get(&shared.site) {
            return Ok((lane, account));
        }
        if !self.book.lock().is_full() {
            let role = if shared.is_segment() { Role::Segment } else { shared.role };
            let own = self.account_in(lane_choice.side_lane, &mut lane, shared.site, shared.operation, role)?;
            return Ok((lane, own));
        }
        drop(lane);
        Ok((self.lanes[0].0.lock(), shared))
    }
}
