//! How full each device is.
//!
//! Freed bytes wait in the freeing thread's lane, where its next allocation finds them, so busy threads share no
//! cache line. They go back to the device only when it would otherwise be full.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::api::{Error, Result};
use crate::config::{MAX_DEVICES, config};
use crate::device::Device;

pub const LANES: usize = 32;

/// Keeps a value on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
pub struct Padded<T>(pub T);

/// The calling thread's lane.
pub fn lane() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static LANE: Cell<usize> = const { Cell::new(LANES) });
    if LANE.get() == LANES {
        LANE.set(NEXT.fetch_add(1, Relaxed) % LANES);
    }
    LANE.get()
}

pub struct Budget {
    /// What this process uses, with what is spare in its lanes.
    taken: AtomicU64,
    spare: [Padded<AtomicU64>; LANES],
}

static BUDGETS: [Budget; MAX_DEVICES] =
    [const { Budget { taken: AtomicU64::new(0), spare: [const { Padded(AtomicU64::new(0)) }; LANES] } }; MAX_DEVICES];

impl Device {
    pub fn other_bytes(self) -> &'static AtomicU64 {
        static OTHERS: LazyLock<[AtomicU64; MAX_DEVICES]> = LazyLock::new(|| {
            std::array::from_fn(|number| config().other_bytes.get(number).copied().unwrap_or(0).into())
        });
        &OTHERS[self.number()]
    }

    pub fn own_bytes(self) -> u64 {
        let budget = &BUDGETS[self.index()];
        budget.taken.load(Relaxed).saturating_sub(budget.spare.iter().map(|spare| spare.0.load(Relaxed)).sum())
    }

    pub fn free_bytes(self) -> u64 {
        let others = self.other_bytes().fetch_add(config().other_growth, Relaxed);
        config().capacity.saturating_sub(others).saturating_sub(self.own_bytes())
    }

    pub fn charge(self, bytes: u64) -> Result<Charge> {
        let budget = &BUDGETS[self.index()];
        let from_lane = || budget.spare[lane()].0.fetch_update(Relaxed, Relaxed, |spare| spare.checked_sub(bytes));
        let from_device = || {
            let room = config().capacity.saturating_sub(self.other_bytes().load(Relaxed));
            budget.taken.fetch_update(Relaxed, Relaxed, |taken| taken.checked_add(bytes).filter(|&sum| sum <= room))
        };
        if from_lane().is_err() && from_device().is_err() {
            for spare in &budget.spare {
                budget.taken.fetch_sub(spare.0.swap(0, Relaxed), Relaxed);
            }
            from_device().map_err(|_| Error::OutOfMemory)?;
        }
        Ok(Charge { device: self, bytes })
    }
}

/// Device memory that is in use until this is dropped.
pub struct Charge {
    pub device: Device,
    pub bytes: u64,
}

impl Charge {
    pub fn resize(&mut self, bytes: u64) -> Result {
        match bytes.checked_sub(self.bytes) {
            Some(more) => std::mem::forget(self.device.charge(more)?),
            None => drop(Charge { device: self.device, bytes: self.bytes - bytes }),
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        BUDGETS[self.device.index()].spare[lane()].0.fetch_add(self.bytes, Relaxed);
    }
}
