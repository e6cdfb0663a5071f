//! From a snapshot to sites with names, places, roles and verdicts.

mod facts;
mod holders;
mod place;
mod purpose;
mod site;
mod verdicts;
mod wrappers;

use std::mem;
use std::sync::Arc;

use culeak_record::{Clock, Kind, Language, Note, SiteId, Snapshot, Tick};
use foldhash::{HashMap, HashMapExt, HashSet};

use facts::Facts;
pub use facts::KnownFacts;
pub(crate) use holders::location_of;
pub(crate) use place::is_application_source;
pub use site::{History, Site};

use crate::frameworks::pytorch::Sign;
use crate::frameworks::{julia, xla};
use crate::judge::{self, Conditions, Reason, Rise};
use crate::pools::Pool;
use crate::role::{self, ApiCall};
use crate::settings::Leaks;
use crate::symbols::{Digest, Symbolized};
use crate::tally::Tally;
use crate::{Location, Owner, Settings, Verdict};

/// What a report is wanted for. One that is for less is quicker to make.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Any,
    /// The text format, which shows no site's history and few of the libraries' frames.
    Text,
    /// Comparing what sites hold. They need no history and get no verdict, and the only findings are gaps in the record.
    Totals,
}

/// All that the rules look at. A site's `id` is its index in each list.
pub struct Analysis {
    /// Without its sites.
    pub snapshot: Snapshot,
    pub locations: Vec<Arc<Location>>,
    pub sites: Vec<Site>,
    pub tallies: Vec<Tally>,
    pub rises: Vec<Option<Rise>>,
    /// Neither Python nor Julia runs in the process.
    pub is_native: bool,
    pub is_julia: bool,
    pub leaks: Leaks,
    pub usage: Usage,
    /// For each of the record's sites, the one that it became part of.
    ids: Vec<u32>,
}

impl Analysis {
    pub fn new(
        mut snapshot: Snapshot,
        symbolized: Symbolized,
        known_facts: &mut KnownFacts,
        settings: &Settings,
        usage: Usage,
        without: Option<Reason>,
    ) -> Self {
        let (facts, counts_launches) = (known_facts.of(&symbolized.locations), snapshot.counts_launches());
        let most = snapshot.sites.len();
        let (mut sites, mut tallies) = (Vec::<Site>::with_capacity(most), Vec::<Tally>::with_capacity(most));
        let (mut known, mut ids, mut holders) = (HashMap::with_capacity(most), Vec::new(), Vec::new());
        for mut recorded in mem::take(&mut snapshot.sites) {
            let stack = symbolized.expand(&recorded.stack);
            // An unrolled loop, or an interpreter that specialises a call, gives one site several stacks.
            let identity = digest(Digest::NEW, &stack, &facts, |frame| frame.identity);
            let whole = (identity, recorded.kind, recorded.role, recorded.api.clone(), recorded.device);
            let id = *known.entry(whole).or_insert(sites.len());
            let tally = take_tally(&mut recorded, &snapshot.clock);
            holders.extend(recorded.holder.take().map(|holder| (id, holder)));
            if id == sites.len() {
                sites.push(examine(id as u32, recorded, stack, &symbolized.locations, &facts));
                tallies.push(tally);
            } else {
                tallies[id] = Tally::of([&tallies[id], &tally]);
                sites[id].labels.append(&mut recorded.labels);
            }
            ids.push(id as u32);
        }
        let blocks: HashSet<(Arc<str>, bool)> = sites
            .iter()
            .filter(|site| site.kind.is_block())
            .map(|site| (site.api.clone(), site.kind.is_pinned()))
            .collect();
        let flat = History::new(&vec![Tick::default(); snapshot.clock.tick_starts.len()], |_| 0);
        for (site, tally) in sites.iter_mut().zip(&tallies) {
            let is_visible = |pool: &mut &Pool| {
                site.kind != Kind::Managed && blocks.contains(&(pool.blocks.api.into(), site.kind.is_pinned()))
            };
            site.closed_pool.take_if(is_visible);
            (site.live, site.reclaimed, site.total) = (tally.live, tally.reclaimed, tally.total);
            (site.peak, site.at_device_peak) = (tally.peak, tally.at_device_peak);
            if usage == Usage::Any {
                let has_ticks = site.kind != Kind::Free;
                site.history = if has_ticks { History::new(&tally.ticks, |tick| tick.end_bytes) } else { flat.clone() };
                site.count_history = (tally.total.bytes == 0 && tally.peak.count > 1)
                    .then(|| Box::new(History::new(&tally.ticks, |tick| tick.floor.count)));
            }
        }
        let mut locations = symbolized.locations;
        wrappers::Frames { locations: &locations, facts: &facts }.see_through_wrappers(&mut sites, &settings.wrappers);
        holders::give(&mut sites, holders, &mut locations);
        let is_julia = snapshot.notes.iter().any(|note| matches!(note, Note::Julia { .. } | Note::UnknownJulia));
        let is_python =
            snapshot.notes.iter().any(|note| matches!(note, Note::Python { .. } | Note::UnknownPython { .. }));
        let is_native = !(is_julia || is_python)
            && locations.iter().all(|at| at.language == Language::Native && at.owner != Owner::Interpreter);
        let rises = vec![None; sites.len()];
        let mut analysis =
            Self { leaks: settings.leaks, usage, snapshot, locations, rises, sites, tallies, is_native, is_julia, ids };
        if usage != Usage::Totals {
            let conditions = Conditions { is_native, counts_launches, without };
            verdicts::give(&mut analysis, &facts, conditions);
        }
        analysis.sites.iter_mut().for_each(|site| site.purpose = purpose::of(site, &facts));
        analysis
    }

    pub fn site(&self, recorded: SiteId) -> &Site {
        &self.sites[self.ids[recorded.0 as usize] as usize]
    }

    pub fn tally(&self, sites: &[&Site]) -> Tally {
        Tally::of(sites.iter().map(|site| &self.tallies[site.id as usize]))
    }

    pub fn is_garbage(&self, site: &Site) -> bool {
        site.certain.is_none() && judge::is_garbage(site.holder.as_deref(), &self.tallies[site.id as usize])
    }

    pub fn place(&self, site: &Site) -> Option<&Location> {
        site.place_location().map(|location| &*self.locations[location])
    }

    /// Innermost first.
    pub fn frames(&self, site: &Site) -> Vec<&Location> {
        site.stack.iter().map(|&at| &*self.locations[at as usize]).collect()
    }

    /// Such as `train.py:15`.
    pub fn place_name(&self, site: &Site) -> String {
        self.place(site).unwrap_or(&Location::UNKNOWN).brief()
    }
}

fn digest(start: Digest, stack: &[u32], facts: &[Facts], of: impl Fn(&Facts) -> Digest) -> Digest {
    let frames = stack.iter().map(|&at| &facts[at as usize]).filter(|frame| !frame.is_interpreter);
    frames.fold(start, |digest, frame| digest.number(of(frame).0))
}

fn take_tally(site: &mut culeak_record::Site, clock: &Clock) -> Tally {
    let (ticks, highs) = (mem::take(&mut site.history), mem::take(&mut site.highs));
    let last_made = site.last_made.unwrap_or_else(|| {
        let last_tick = ticks.iter().rposition(|tick| tick.allocations > 0).unwrap_or(0);
        (last_tick as u64).saturating_mul(clock.moments_per_tick).saturating_add(clock.moments_per_tick / 2)
    });
    let culeak_record::Site { live, reclaimed, total, peak, at_device_peak, collected, .. } = *site;
    let uses = mem::take(&mut site.uses);
    Tally { live, reclaimed, total, peak, at_device_peak, ticks, last_made, highs, uses, collected }
}

/// All of a site but its figures and its verdict.
fn examine(
    id: u32,
    recorded: culeak_record::Site,
    stack: Vec<u32>,
    locations: &[Arc<Location>],
    facts: &[Facts],
) -> Site {
    let frames: Vec<&Location> = stack.iter().map(|&at| &*locations[at as usize]).collect();
    let call = if recorded.kind.is_block() { ApiCall::default() } else { ApiCall::find(&frames) };
    let (role, closed_pool) =
        role::by_symbols(&recorded, &call, &frames, stack.iter().map(|&at| facts[at as usize].membership));
    let place = place::find(&frames, call.library_frames);
    let boundary = stack.iter().position(|&at| facts[at as usize].sign == Some(Sign::Backward));
    let backward_place =
        boundary.map(|end| place::find(&frames[..end], 0).map_or(0, |(at, _)| facts[stack[at] as usize].identity.0));
    let sign = purpose::signs(&stack, facts).next().filter(|_| recorded.kind.is_memory());
    let is_blas_workspace = sign == Some(Sign::BlasWorkspace);
    let api = call.api.unwrap_or(recorded.api);
    let key = digest(Digest::NEW.text(recorded.kind.name()).text(&api), &stack, facts, |frame| frame.key);
    Site {
        id,
        key: key.0,
        kind: recorded.kind,
        role,
        closed_pool,
        is_per_task: julia::is_task_state(&frames),
        sign,
        backward_place,
        is_blas_workspace,
        is_compiled_program: recorded.kind == Kind::Module && xla::is_compiled_program(&frames),
        purpose: None,
        api,
        device: recorded.device,
        verdict: Verdict::Steady,
        certain: None,
        reasons: Box::default(),
        unused_bytes: None,
        live: Default::default(),
        reclaimed: Default::default(),
        total: Default::default(),
        peak: Default::default(),
        at_device_peak: Default::default(),
        history: History::default(),
        count_history: None,
        holder: None,
        keeping: Box::default(),
        searched: None,
        reach: None,
        wrapper: None,
        labels: recorded.labels,
        cut: recorded.cut,
        place: place.map(|(position, _)| position),
        place_is_own: place.is_some_and(|(_, is_own)| is_own),
        place_identity: place.map_or(0, |(position, _)| facts[stack[position] as usize].identity.0),
        stack: stack.into(),
    }
}

#[cfg(test)]
mod tests;
