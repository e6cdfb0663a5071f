//! A site as reports show it.

use std::sync::Arc;

use culeak_record::{Amount, Kind, Role, Tick};

use super::Pool;
use crate::{Verdict, words};

#[derive(Clone, Debug)]
pub struct Site {
    /// Unique in its process, and the same under any filter.
    pub id: u32,
    /// The same in every run and rank.
    pub key: u64,
    pub kind: Kind,
    pub role: Role,
    /// Set for a segment whose blocks are not recorded.
    pub closed_pool: Option<Pool>,
    /// The call that the program wrote.
    pub api: Arc<str>,
    pub device: Option<u32>,
    pub verdict: Verdict,
    pub live: Amount,
    /// The part of `live` that a context's end or an interpreter's shutdown took back.
    pub reclaimed: Amount,
    pub total: Amount,
    pub peak: Amount,
    pub at_device_peak: Amount,
    pub history: History,
    pub holder: Option<String>,
    /// Indexes into the process's locations, innermost first.
    pub stack: Box<[u32]>,
    pub cut: bool,
    /// A position in `stack`: the user's innermost frame or, failing that, the most telling one.
    pub place: Option<usize>,
    pub place_is_own: bool,
    /// Equal for the sites of one place.
    pub place_identity: u64,
}

impl Site {
    /// Its bytes are those of blocks that have sites of their own.
    pub fn is_visible_segment(&self) -> bool {
        self.role == Role::Segment && self.closed_pool.is_none()
    }

    /// An index into the process's locations.
    pub fn place_location(&self) -> Option<usize> {
        self.place.map(|position| self.stack[position] as usize)
    }

    pub fn noun(&self) -> &'static str {
        if self.role == Role::Segment { "pool segment" } else { words::noun(self.kind, &self.api) }
    }
}

/// The live bytes at the end of each tick. The inside of a level stretch is left out.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// A bit for each tick that is kept.
    ticks: u64,
    bytes: Box<[u64]>,
}

impl History {
    pub(super) fn new(ticks: &[Tick]) -> Self {
        let bytes_at = |tick: usize| ticks.get(tick).map(|tick| tick.end_bytes);
        let is_level =
            |tick: usize| tick > 0 && bytes_at(tick - 1) == bytes_at(tick) && bytes_at(tick) == bytes_at(tick + 1);
        let kept = (0..ticks.len().min(64)).filter(|&tick| !is_level(tick));
        Self {
            ticks: kept.clone().map(|tick| 1 << tick).sum(),
            bytes: kept.map(|tick| ticks[tick].end_bytes).collect(),
        }
    }

    /// Ticks and their bytes.
    pub fn points(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        (0..64).filter(|tick| self.ticks >> tick & 1 == 1).zip(self.bytes.iter().copied())
    }
}
