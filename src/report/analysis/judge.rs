//! Gives each site its verdict: alone first, then together with the rest of its place.

use culeak_record::{Kind, Role};

use super::{Analysis, Site, garbage, stage};
use crate::Verdict;
use crate::tally::{Tally, group_by};
use crate::verdict::{self, Doubt, Keeper, Rise, Run, Stage};

pub fn give_verdicts(analysis: &mut Analysis, counts_launches: bool) {
    analysis.rises = find_rises(analysis, counts_launches);
    for ((site, tally), rise) in analysis.sites.iter_mut().zip(&analysis.tallies).zip(&analysis.rises) {
        site.verdict = if rise.is_some() { Verdict::Growing } else { verdict::without_growth(tally) };
        site.certain = rise.map(|rise| rise.doubt.is_none());
    }
}

fn find_rises(analysis: &Analysis, counts_launches: bool) -> Vec<Option<Rise>> {
    let tally = |site: &Site| &analysis.tallies[site.id as usize];
    let own = analysis.sites.iter().filter(|site| !site.kind.is_call() && site.role == Role::Program);
    let snapshot = &analysis.snapshot;
    let run = Run::new(snapshot, counts_launches, own.map(|site| (tally(site), stage::of(site, analysis))));
    let mut rises = vec![None; analysis.sites.len()];
    let judged = analysis.sites.iter().filter_map(|site| Some((site, keeper(site, analysis)?)));
    // The sites past the record's limit have no frames, and are unrelated stacks counted together.
    let place_of = |site: &Site| {
        if site.place.is_some() { site.backward_place.unwrap_or(site.place_identity) } else { site.id.into() }
    };
    for place in group_by(judged, |(site, keeper)| (place_of(site), site.kind, site.role, *keeper as u8)) {
        let members: Vec<&Tally> = place.iter().map(|(site, _)| tally(site)).collect();
        for ((site, _), rise) in place.iter().zip(judge_place(&members, place[0].1, &run)) {
            rises[site.id as usize] = rise;
        }
    }
    for (site, rise) in analysis.sites.iter().zip(&mut rises).filter(|(site, _)| site.is_visible_segment()) {
        rise.take_if(|rise| is_filled_by_blocks(site, rise, analysis, &run));
    }
    doubt_those_that_lengthen_together(&mut rises);
    if !run.passes.has_gone_backward() {
        let before_backward = rises.iter_mut().zip(&analysis.sites).filter(|(_, site)| site.leads_to_backward);
        for rise in before_backward.filter_map(|(rise, _)| rise.as_mut()) {
            rise.doubt = Some(Doubt::BeforeBackward);
        }
    }
    let capacity = |site: &Site| {
        let device = snapshot.devices.iter().find(|device| Some(device.info.ordinal) == site.device)?;
        device.info.capacity.filter(|_| site.kind.occupies_device())
    };
    let has_failed = snapshot.failures.iter().any(|failure| !failure.recovered);
    let weigh = |(rise, site): (Option<Rise>, &Site)| {
        let is_open = |rise: &Rise| has_failed || rise.lengthens || !is_bounded_by_holder(site, capacity(site));
        garbage::weigh(rise?, site, analysis, &run).filter(is_open)
    };
    let mut rises: Vec<_> = rises.into_iter().zip(&analysis.sites).map(weigh).collect();
    trust_those_that_share_a_leaks_holder(&mut rises, analysis, &run);
    rises
        .iter_mut()
        .zip(&analysis.sites)
        .for_each(|(rise, site)| _ = rise.take_if(|rise| !rise.matters(capacity(site))));
    rises
}

/// A pool that grew to hold more blocks is not to blame: the lines that made those are judged in its place.
fn is_filled_by_blocks(segments: &Site, rise: &Rise, analysis: &Analysis, run: &Run) -> bool {
    let is_cut_from_them = |site: &&Site| {
        site.kind.is_block() && site.device == segments.device && segments.labels.get("pool") == Some(&site.api)
    };
    let blocks = analysis.tally(&Vec::from_iter(analysis.sites.iter().filter(is_cut_from_them)));
    let gain = |tally: &Tally| gain_over(rise, run, |tick| tally.ticks.get(tick).map_or(0, |tick| tick.floor.count));
    // Counts, since a block that keeps an arena from being freed may fill little of it.
    gain(&blocks) >= gain(&analysis.tallies[segments.id as usize]).div_ceil(2)
}

/// Nor is an optimizer's state bounded by its parameters, if those leak with it.
fn trust_those_that_share_a_leaks_holder(rises: &mut [Option<Rise>], analysis: &Analysis, run: &Run) {
    let container = |site: &Site| site.holder.as_ref()?.container();
    let certain = analysis.sites.iter().zip(&*rises).filter(|(_, rise)| rise.is_some_and(|rise| rise.doubt.is_none()));
    let leaking: Vec<String> = certain.filter_map(|(site, _)| container(site)).collect();
    for (site, rise) in analysis.sites.iter().zip(rises).filter(|_| !leaking.is_empty()) {
        if container(site).is_some_and(|own| leaking.contains(&own)) {
            let is_state = keeper(site, analysis) == Some(Keeper::Optimizer);
            let as_any =
                || verdict::piling_up(&analysis.tallies[site.id as usize], Keeper::Program, run).filter(|_| is_state);
            *rise = rise.or_else(as_any).map(|rise| Rise { doubt: None, ..rise });
        }
    }
}

/// A limit that the device has no room for is none.
fn is_bounded_by_holder(site: &Site, capacity: Option<u64>) -> bool {
    let Some(limit) = site.holder.as_ref().and_then(|holder| holder.limit()) else { return false };
    let when_full = (site.peak.bytes / site.peak.count.max(1)).saturating_mul(limit);
    site.peak.count <= limit && capacity.is_some_and(|capacity| when_full <= capacity)
}

fn judge_place(sites: &[&Tally], keeper: Keeper, run: &Run) -> Vec<Option<Rise>> {
    let lengthening = |site: &Tally| if keeper == Keeper::Program { verdict::lengthening(site, run) } else { None };
    let mut rises: Vec<_> =
        sites.iter().map(|site| verdict::piling_up(site, keeper, run).or_else(|| lengthening(site))).collect();
    // An optimizer has a site for each thing that it keeps for a parameter, and only each alone is bounded by them.
    if sites.len() == 1 || keeper == Keeper::Optimizer {
        return rises;
    }
    // One stack may only be taking over from another.
    let mut counts = vec![0; sites[0].ticks.len()];
    sites.iter().for_each(|site| site.add_counts_to(&mut counts));
    let gain_of_place = |rise: &Rise| gain_over(rise, run, |tick| counts[tick]);
    for (site, rise) in sites.iter().zip(&mut rises) {
        rise.take_if(|rise| !rise.lengthens && gain_of_place(rise) < gain_of_site(rise, site, run) / 2);
    }
    let is_undecided = |rise: &Option<Rise>| rise.is_none_or(|rise| rise.doubt.is_some());
    let undecided = sites.iter().zip(&mut rises).filter(|(_, rise)| is_undecided(rise));
    let (rest, their_rises): (Vec<&Tally>, Vec<_>) = undecided.unzip();
    if let Some((shared, shares)) = shared_rise(&rest, keeper, run) {
        their_rises
            .into_iter()
            .zip(shares)
            .filter(|(_, has_share)| *has_share)
            .for_each(|(rise, _)| *rise = Some(shared));
    }
    rises
}

/// A leak that is spread over many stacks, with whether each site has a share in it.
fn shared_rise(sites: &[&Tally], keeper: Keeper, run: &Run) -> Option<(Rise, Vec<bool>)> {
    if sites.len() < 2 {
        return None;
    }
    // Only the count is judged together: the sum of unrelated sizes drifts.
    let shared = verdict::piling_up(&Tally { highs: Vec::new(), ..Tally::of(sites.iter().copied()) }, keeper, run)?;
    let mut sizes: Vec<u64> = sites.iter().map(|site| site.peak.bytes).collect();
    sizes.sort_unstable();
    let has_share = |site: &&Tally| {
        // Set-up that shares the line is over early, and is unlike the rest in number or in size.
        let is_early = site.last_made < shared.from.moment + (shared.to.moment - shared.from.moment) / 4;
        let is_set_up = is_early && (site.total.count > 1 || site.peak.bytes / 4 > sizes[sizes.len() / 2]);
        let is_too_new_for_a_floor = site.last_made > shared.to.moment && site.live == site.total;
        (gain_of_site(&shared, site, run) > 0 || is_too_new_for_a_floor) && !is_set_up
    };
    Some((shared, sites.iter().map(has_share).collect()))
}

fn gain_of_site(rise: &Rise, site: &Tally, run: &Run) -> u64 {
    gain_over(rise, run, |tick| site.ticks[tick].floor.count)
}

/// What a tick's count gained while a rise lasted.
fn gain_over(rise: &Rise, run: &Run, count: impl Fn(usize) -> u64) -> u64 {
    count(run.tick_of(rise.to.moment)).saturating_sub(count(run.tick_of(rise.from.moment)))
}

/// A sequence that is being generated lengthens its tokens, its mask and each layer's keys and values.
fn doubt_those_that_lengthen_together(rises: &mut [Option<Rise>]) {
    let lengthening = |rise: &&mut Rise| rise.lengthens;
    let mut sizes: Vec<u64> = rises.iter_mut().flatten().filter(lengthening).map(|rise| rise.to.live.bytes).collect();
    sizes.sort_unstable();
    let has_doubt = rises.iter().flatten().any(|rise| rise.doubt == Some(Doubt::Together));
    let [.., second, largest] = sizes[..] else { return };
    for rise in rises.iter_mut().flatten().filter(lengthening) {
        if has_doubt && rise.to.live.bytes < largest || second == largest {
            rise.doubt = Some(Doubt::Together);
        }
    }
}

/// `None` for a site that is never growing.
fn keeper(site: &Site, analysis: &Analysis) -> Option<Keeper> {
    match site.role {
        _ if site.kind.is_call() => None,
        // A framework's pool gives back what is idle when it must. Nothing says that the program's own does.
        _ if site.is_visible_segment() => site.is_segment_of_own_pool().then_some(Keeper::Program),
        // Kernels are loaded on first use, all through a run, and a cache of events grows with each new burst of work.
        Role::Library if matches!(site.kind, Kind::Module | Kind::Event) => None,
        Role::Library | Role::Segment => Some(Keeper::Cache),
        // Most sites end here, and a large run has millions.
        Role::Program if site.peak.count < 2 => Some(Keeper::Program),
        Role::Program if site.is_blas_workspace => Some(Keeper::Cache),
        Role::Program if stage::of(site, analysis) == Stage::Optimizer => Some(Keeper::Optimizer),
        Role::Program => Some(Keeper::Program),
    }
}
