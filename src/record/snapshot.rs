//! A record as plain data. The reader has checked every index in it, but the figures are whatever the file said.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Amount, DeviceInfo, Holder, Kind, Language, Module, Names, Note, Process, Role, State};

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub process: Process,
    pub state: State,
    /// From the start of the process to its exit or, if that is not known, to its last recorded call.
    pub seconds: f64,
    pub clock: Clock,
    pub modules: Vec<Module>,
    pub frames: Vec<Frame>,
    pub names: Names,
    pub sites: Vec<Site>,
    pub devices: Vec<Device>,
    pub host: Host,
    /// The live contexts and cuFFT plans.
    pub objects: Vec<Object>,
    /// Earliest first.
    pub failures: Vec<Failure>,
    /// By a failure's site, the bytes that every site held at a recent one of its failures.
    pub surveys: BTreeMap<SiteId, Vec<(SiteId, u64)>>,
    pub refusals: Vec<Refusal>,
    pub notes: Vec<Note>,
    pub collections: Collections,
}

impl Snapshot {
    /// False for what was recorded in format 1, even if it has since been copied into a later one.
    pub fn counts_launches(&self) -> bool {
        self.sites.iter().any(|site| site.last_made.is_some())
    }
}

/// An index into [`Snapshot::modules`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub u32);

/// An index into [`Snapshot::frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(pub u32);

/// An index into [`Snapshot::sites`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub u32);

/// The work clock: each allocation, launch, copy or fill is one *moment*, and a *tick* is a run of equally many moments.
///
/// There are at most 64 ticks. When they are used up, neighbours are merged, so any run of 64 moments or more has
/// between 33 and 64, the last of which may be partly filled. Searches count as moments; a library's own objects do not.
/// In format 1, launches, copies and fills do not either.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    pub moments: u64,
    pub moments_per_tick: u64,
    /// The time of each tick's first moment.
    pub tick_starts: Vec<f64>,
    /// The time of the last moment.
    pub last_seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    /// `offset` lies inside the call instruction, as an address of the ELF file. With no module it means nothing.
    Native {
        module: Option<ModuleId>,
        offset: u64,
    },
    Source {
        language: Language,
        function: Arc<str>,
        file: Arc<str>,
        line: Option<u32>,
    },
}

/// One kind of resource, made by one call, on one device, from one stack.
#[derive(Clone, Debug)]
pub struct Site {
    pub kind: Kind,
    /// What the library could tell without symbols. `Segment` here always means a pool whose blocks are recorded.
    pub role: Role,
    /// The hooked function without its `_v2` or `_ptsz`, such as `cuMemAlloc` or `cufftPlan1d`; `torch`, `cupy` or
    /// `kaldi` for a block.
    pub api: Arc<str>,
    /// For pinned memory, the device whose context was current.
    pub device: Option<u32>,
    /// Innermost first, starting at the hooked function's caller. Python and Julia frames are in call order among the
    /// native ones.
    pub stack: Vec<FrameId>,
    /// Outer frames were dropped.
    pub cut: bool,
    /// What the program has not freed.
    pub live: Amount,
    /// The part of `live` that a context's end or an interpreter's shutdown took back.
    pub reclaimed: Amount,
    pub total: Amount,
    /// The most that was live at once; count and bytes each have their own maximum.
    pub peak: Amount,
    /// What the site held when its device's use was highest. Kinds that do not occupy the device share a peak of
    /// their own.
    pub at_device_peak: Amount,
    /// One entry for each tick of the clock. A free has none.
    pub history: Vec<Tick>,
    /// The number of moments up to its latest allocation. Format 1 lacks it, and the next three.
    pub last_made: Option<u64>,
    /// When it set new records for its number of objects, lowest first. The latest are the closest together.
    pub highs: Vec<Level>,
    pub collected: Collected,
    /// One entry for each tick, or none if it never had a survivor that was watched.
    pub uses: Vec<Uses>,
    pub holder: Option<Sighting>,
    pub labels: Labels,
}

/// Whatever else is known of a site, such as the `pool` of a segment. A new key needs no change to the format.
pub type Labels = BTreeMap<Arc<str>, Arc<str>>;

/// What held a site's objects when they were last searched for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sighting {
    pub holder: Holder,
    /// How many the site had then.
    pub objects: u64,
}

/// A site during one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tick {
    /// The least that was live just before any of the tick's moments. So frees after the last moment lower no floor.
    pub floor: Amount,
    /// The bytes live just after the tick's last moment.
    pub end_bytes: u64,
    pub allocations: u64,
    /// The mean of the moments at which the objects that were live at its end had been made. 0 if unknown.
    pub mean_birth: u64,
}

impl Tick {
    /// Adds another site's figures for the same tick.
    #[inline]
    pub fn absorb(&mut self, other: &Self) {
        let births = self.births() + other.births();
        self.add_amounts(other);
        self.set_births(births);
    }

    /// Leaves the mean birth to [`Self::set_births`].
    #[inline]
    pub fn add_amounts(&mut self, other: &Self) {
        self.floor = self.floor + other.floor;
        self.end_bytes = self.end_bytes.saturating_add(other.end_bytes);
        self.allocations = self.allocations.saturating_add(other.allocations);
    }

    /// The sum of the moments at which the floor's objects were made.
    #[inline]
    pub fn births(&self) -> f64 {
        self.mean_birth as f64 * self.floor.count as f64
    }

    #[inline]
    pub fn set_births(&mut self, births: f64) {
        self.mean_birth = (births / self.floor.count.max(1) as f64) as u64;
    }
}

/// The runs of Julia's collector. A full one is one that was asked for, and whose finalizers no lock held back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Collections {
    pub quick: u64,
    pub full: u64,
    /// Of up to 64 of the full ones, the latest among them.
    pub full_moments: Vec<u64>,
}

/// The objects of a site that Python's or Julia's collector freed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    pub count: u64,
    pub first_moment: Option<u64>,
}

impl Collected {
    pub fn absorb(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.first_moment = self.first_moment.into_iter().chain(other.first_moment).min();
    }
}

/// A site's survivors in one tick. They are the objects that outlived a tick, and were watched from then on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    /// Those that were made in it.
    pub born: u64,
    /// Those that were last used in it. One that was never seen to be used counts where it was made.
    pub last_used: Amount,
    /// How many were used in it, and how often in all. Where two ticks became one, an object can have a visit from each.
    pub visits: u64,
    pub reads: u64,
}

impl Uses {
    pub fn absorb(&mut self, other: Self) {
        self.born = self.born.saturating_add(other.born);
        self.last_used = self.last_used + other.last_used;
        self.visits = self.visits.saturating_add(other.visits);
        self.reads = self.reads.saturating_add(other.reads);
    }
}

/// What a site held at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Level {
    pub moment: u64,
    pub seconds: f64,
    pub live: Amount,
}

#[derive(Clone, Debug, Default)]
pub struct Device {
    pub info: DeviceInfo,
    /// The most bytes in use, counting a visible pool's blocks rather than its segments.
    pub peak_bytes: u64,
    pub peak_seconds: f64,
    /// The most that sites held, counting segments rather than blocks. 0 in format 1, as is the next.
    pub held_peak_bytes: u64,
    /// The same with what was idle in the driver's own pools, which is known only at samples.
    pub sampled_held_peak_bytes: u64,
    /// The books as they are now or, once the device's last context has ended or exit has begun, just before that.
    pub books: Books,
    /// The part of the driver's figure that was unexplained, and that was idle in the driver's own pools, at the last
    /// sample before the peak.
    pub unexplained_at_peak: Option<u64>,
    pub pool_idle_at_peak: u64,
    /// Empty where the driver gives no figure for this process alone.
    pub samples: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Books {
    /// All that sites hold on the device, counting segments rather than blocks, and `pool_idle_bytes`.
    pub tracked_bytes: u64,
    /// Reserved by the driver's stream-ordered pools, and not handed out.
    pub pool_idle_bytes: u64,
    /// The driver's figure for this process at the last sample, moved by what was tracked since.
    pub driver_bytes: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Host {
    /// Resident, at the last sample.
    pub bytes: Option<u64>,
    /// Here, unexplained is all that is not pinned or managed memory.
    pub samples: Vec<Sample>,
}

/// Samples are taken from inside hooks, at most five a second. There are at most 64 entries, merged like ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub seconds: f64,
    pub total_bytes: u64,
    /// The least among the samples that were merged into this one.
    pub unexplained_bytes: u64,
}

/// A live context or plan, and how much it has been used.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub site: SiteId,
    pub bytes: u64,
    /// A plan's executions. For a context, zero until some work is done in it.
    pub uses: u64,
    pub made_seconds: f64,
    pub used_seconds: Option<f64>,
    /// The moments at which it was made and last used.
    pub made_moment: u64,
    pub used_moment: Option<u64>,
    pub shape: Option<PlanShape>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlanShape {
    pub dimensions: Vec<u64>,
    pub batch: u64,
    /// Such as `R2C`.
    pub transform: String,
}

/// The calls at one site that failed for lack of memory, with the state at the latest of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub site: SiteId,
    pub failures: u64,
    pub first_seconds: f64,
    pub last_seconds: f64,
    /// Unknown for a context, a plan or a handle.
    pub requested_bytes: Option<u64>,
    /// As large a request succeeded on the device afterwards.
    pub recovered: bool,
    pub free_bytes: Option<u64>,
    /// The driver's figure for this process.
    pub own_bytes: Option<u64>,
    pub other_process_bytes: Option<u64>,
    /// What pools had reserved and not handed out.
    pub idle_bytes: Option<u64>,
    /// The process's own cap, if the device had room.
    pub limit_bytes: Option<u64>,
    /// The thread held a lock under which Julia runs no finalizer.
    pub held_finalizers: bool,
    /// The sites that held most, largest first. Segments of visible pools are left out, since their blocks are here.
    pub largest_sites: Vec<(SiteId, Amount)>,
    /// Blocks that kept mostly idle segments from being given back, worst first.
    pub pins: Vec<Pin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin {
    pub site: SiteId,
    pub blocks: Amount,
    pub idle_bytes: u64,
}

/// The frees at one site that the driver refused for one reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Of kind [`Kind::Free`].
    pub site: SiteId,
    pub calls: u64,
    /// The latest call's result and argument.
    pub status: i32,
    pub address: u64,
    pub pointer: Pointer,
}

/// What the argument of a refused free really was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    Unknown,
    /// Live, but this call does not free its kind, or the driver is in an error state.
    Live {
        made: SiteId,
    },
    Inside {
        made: SiteId,
        offset: u64,
    },
    Freed {
        made: SiteId,
        freed: Option<SiteId>,
    },
    /// It went with its context.
    Reclaimed {
        made: SiteId,
    },
}
