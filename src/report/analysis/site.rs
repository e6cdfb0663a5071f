//! A site as reports show it.

use std::sync::Arc;

use culeak_record::{Amount, Extent, Holder, Kind, Labels, Reach, Role, Tick};

use crate::frameworks::pytorch::{Purpose, Sign};
use crate::pools::{self, Pool};
use crate::{Reason, Verdict, words};

#[derive(Clone, Debug)]
pub struct Site {
    /// Unique in its process, and the same under any filter.
    pub id: u32,
    /// The same in every run and rank.
    pub key: u64,
    pub kind: Kind,
    pub role: Role,
    /// Set for a segment whose blocks are not recorded.
    pub closed_pool: Option<&'static Pool>,
    /// CUDA.jl makes one for each task that needs it.
    pub is_per_task: bool,
    /// What its innermost telling frame says of its memory.
    pub(crate) sign: Option<Sign>,
    /// For a tensor of a backward pass, the identity of its place there. Its own place is the line that it is for.
    pub backward_place: Option<u64>,
    pub is_blas_workspace: bool,
    /// A module that XLA keeps for one of the user's functions.
    pub is_compiled_program: bool,
    pub purpose: Option<Purpose>,
    /// The call that the program wrote.
    pub api: Arc<str>,
    pub device: Option<u32>,
    pub verdict: Verdict,
    /// For a growing site: whether the evidence decides that it is a leak.
    pub certain: Option<bool>,
    /// Empty unless it was suspected of growing.
    pub reasons: Box<[Reason]>,
    /// Of its live bytes, those that the program has stopped using. Known only for a suspect.
    pub unused_bytes: Option<u64>,
    pub live: Amount,
    /// The part of `live` that a context's end or an interpreter's shutdown took back.
    pub reclaimed: Amount,
    pub total: Amount,
    pub peak: Amount,
    pub at_device_peak: Amount,
    pub history: History,
    /// For a site that has no bytes, such as one of streams: the fewest objects that it had in each tick.
    pub count_history: Option<Box<History>>,
    pub holder: Option<Arc<Holder>>,
    /// The statements that may put its objects into their holder, as indexes into the process's locations.
    pub keeping: Box<[u32]>,
    /// How far a search went that found no holder.
    pub searched: Option<Extent>,
    pub reach: Option<Box<Reach>>,
    pub labels: Labels,
    /// Indexes into the process's locations, innermost first.
    pub stack: Box<[u32]>,
    pub cut: bool,
    /// A position in `stack`: the user's innermost frame or, failing that, the most telling one.
    pub place: Option<usize>,
    pub place_is_own: bool,
    /// A position in `stack`: the user's allocation function that the place calls.
    pub wrapper: Option<usize>,
    /// Equal for the sites of one place.
    pub place_identity: u64,
}

impl Site {
    /// Its bytes are those of blocks that have sites of their own.
    pub fn is_visible_segment(&self) -> bool {
        self.role == Role::Segment && self.closed_pool.is_none()
    }

    /// What the driver gave to a pool whose blocks are recorded. Another pool may have one of those blocks for a segment.
    pub fn is_drivers_segment(&self) -> bool {
        self.is_visible_segment() && !self.kind.is_block()
    }

    /// Its pool is one that the program announced.
    pub fn is_segment_of_own_pool(&self) -> bool {
        self.is_visible_segment() && self.labels.get("pool").is_some_and(|pool| pools::of_blocks(pool).is_none())
    }

    /// A block that is not another pool's segment.
    pub fn is_block_in_use(&self) -> bool {
        self.kind.is_block() && self.role != Role::Segment
    }

    /// An index into the process's locations.
    pub fn place_location(&self) -> Option<usize> {
        self.place.map(|position| self.stack[position] as usize)
    }

    /// What piled up. Its count and its bytes are of the same objects: those still live or, after a clean-up, those at the most.
    pub fn pile(&self) -> Amount {
        if self.live.count > self.peak.count / 2 { self.live } else { self.peak }
    }

    /// The line that keeps, as an index into the process's locations, unless several may be it.
    pub fn kept_at(&self) -> Option<usize> {
        if let [only] = *self.keeping { Some(only as usize) } else { None }
    }

    /// Whether the program could still reach all its live objects.
    pub fn is_reachable(&self) -> Option<bool> {
        match self.reach.as_deref() {
            _ if self.live.count == 0 => None,
            Some(reach) if reach.lost > 0 => Some(false),
            Some(reach) => (reach.reachable >= self.live.count).then_some(true),
            None if self.searched == Some(Extent::Everything) => Some(false),
            None => self.holder.as_ref().filter(|holder| holder.percent.is_none()).map(|holder| !holder.is_garbage()),
        }
    }

    /// The model's module that made it, such as `model.layers[…].mlp`.
    pub fn layer(&self) -> Option<&str> {
        self.labels.get("layer").map(|layer| &**layer)
    }

    /// For a call's cost, what the library knows that it is for: `heap` or `graphs`.
    pub fn cause(&self) -> Option<&str> {
        self.labels.get("cause").map(|cause| &**cause)
    }

    pub fn what_a_cost_is(&self) -> String {
        match self.cause() {
            Some("graphs") => "idle in the graphs' reserve, until cudaDeviceGraphMemTrim".to_owned(),
            Some("heap") => "the heap for kernels' malloc".to_owned(),
            _ if self.api.contains("Launch") => "kernel code and local memory, kept until the context ends".to_owned(),
            _ => format!("taken by {}, kept until the context ends", words::inert(&self.api)),
        }
    }

    /// Of PyTorch's, and so part of a [`crate::Division`].
    pub fn is_tensor(&self) -> bool {
        self.purpose.is_some() || self.pool() == Some(&pools::PYTORCH) && self.is_block_in_use()
    }

    /// For a block.
    pub fn pool(&self) -> Option<&'static Pool> {
        if self.kind.is_block() { pools::of_blocks(&self.api) } else { None }
    }

    pub fn noun(&self) -> &'static str {
        match self.pool() {
            _ if self.role == Role::Segment => "pool segment",
            _ if self.is_blas_workspace => "cuBLAS workspace",
            _ if self.purpose == Some(Purpose::Workspace) => "cuDNN workspace",
            _ if self.backward_place.is_some() && self.purpose != Some(Purpose::Activations) => "gradient",
            _ if self.is_compiled_program => "compiled program",
            Some(pool) if self.kind == Kind::Block || *pool == pools::PYTORCH_PINNED => pool.blocks.noun,
            _ if self.kind == Kind::Handle => words::noun_of_handle(&self.api),
            _ => words::noun(self.kind),
        }
    }
}

/// The live bytes at the end of each tick. The inside of a level stretch is left out.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// A bit for each tick that is kept.
    ticks: u64,
    /// A large run has a million histories. So each level loses the low zero bits that all share, and takes as few
    /// bytes as the highest needs.
    levels: Box<[u8]>,
    shift: u8,
    width: u8,
}

impl History {
    pub(super) fn new(ticks: &[Tick], level: impl Fn(&Tick) -> u64) -> Self {
        let ticks = &ticks[..ticks.len().min(64)];
        let (mut changes, mut bits, mut before) = (0_u64, 0, 0);
        for (tick, level) in ticks.iter().map(&level).enumerate() {
            (changes, bits, before) = (changes | u64::from(level != before) << tick, bits | level, level);
        }
        let ends = ticks.len().checked_sub(1).map_or(0, |last| 1 | 1 << last);
        let kept = ends | changes | changes >> 1;
        let shift = bits.trailing_zeros() % u64::BITS;
        let width = (bits >> shift).checked_ilog2().unwrap_or(0) as usize / 8 + 1;
        // Each level is written whole, and the next then takes the place of its high bytes.
        let (mut levels, mut length) = ([0; 8 * 64], 0);
        for (index, tick) in ticks.iter().enumerate() {
            levels[length..][..8].copy_from_slice(&(level(tick) >> shift).to_le_bytes());
            length += width * (kept >> index & 1) as usize;
        }
        Self { ticks: kept, levels: levels[..length].into(), shift: shift as u8, width: width as u8 }
    }

    /// Ticks and their levels.
    pub fn points(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        let level =
            move |bytes: &[u8]| bytes.iter().rfold(0, |level, &byte| level << 8 | u64::from(byte)) << self.shift;
        (0..64).filter(|tick| self.ticks >> tick & 1 == 1).zip(self.levels.chunks(self.width.max(1).into()).map(level))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_history_gives_back_every_level() {
        for levels in [&[0][..], &[0, 255, 256], &[4096, 3 << 40, 0], &[1, u64::MAX, 1 << 63]] {
            let ticks: Vec<Tick> = levels.iter().map(|&end_bytes| Tick { end_bytes, ..Tick::default() }).collect();
            assert!(
                History::new(&ticks, |tick| tick.end_bytes).points().eq(levels.iter().copied().enumerate()),
                "{levels:?}"
            );
        }
    }
}
