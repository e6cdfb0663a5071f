//! Sites that kept rising: `growth` where the evidence decides that it is a leak, and `possible_growth` where it does not.

use std::cmp::Reverse;

use culeak_record::{Amount, Extent, Note, Role, State, Tick};

use super::leak::{self, release_call};
use super::{Finding, Scope, hidden_cost, holders, may_be_garbage, objects};
use crate::judge::{Reason, Rise};
use crate::pools::PYTORCH;
use crate::tally::{Tally, group_by};
use crate::words::{bytes, counted, duration, number, on_devices, plural, sparkline, sum};
use crate::{Rule, Site, frameworks};

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let is_certain = scope.rule == Rule::Growth;
    // `hidden_cost` tells of a workspace for each stream.
    let is_told_elsewhere = |site: &Site| {
        may_be_garbage::is_meant(scope, site)
            || !is_certain && site.is_blas_workspace && hidden_cost::are_many_workspaces(site.peak)
    };
    let sites = scope.candidates(|site| site.certain == Some(is_certain) && !is_told_elsewhere(site));
    let leaked = scope.candidates(|site| is_certain && leak::applies(scope) && leak::is_leaked(site));
    let mut findings = Vec::new();
    for piles in in_step(scope, holders::by_cause(sites)) {
        let (sites, smaller) = (&piles[0], &piles[1..]);
        let beside = leaked.iter().copied().filter(|site| sites.iter().any(|other| leak::is_beside(site, other)));
        let Some(rise) = scope.rises[sites[0].id as usize] else { continue };
        findings.push(finding(scope, sites, smaller, &Vec::from_iter(beside), rise));
    }
    findings
}

/// What a script keeps, such as an autograd graph, is often made at several lines. Unless a search for holders tells the piles apart, those
/// that rose together go with the largest. A native program needs a free for each line, so its piles stay apart.
fn in_step<'a>(scope: &Scope<'_>, mut piles: Vec<Vec<&'a Site>>) -> Vec<Vec<Vec<&'a Site>>> {
    piles.sort_by_key(|sites| Reverse(sum(sites.iter().map(|site| site.pile().bytes))));
    let may_join = !scope.is_native && !scope.has_note(&Note::HoldersSought);
    let rise_of = |sites: &[&Site]| scope.rises[sites[0].id as usize];
    let mut groups: Vec<Vec<Vec<&Site>>> = Vec::new();
    for pile in piles {
        let is_together =
            |largest: &[&Site]| rise_of(largest).zip(rise_of(&pile)).is_some_and(|(a, b)| a.is_in_step_with(&b));
        match groups.iter_mut().find(|group| may_join && is_together(&group[0])) {
            Some(group) => group.push(pile),
            None => groups.push(vec![pile]),
        }
    }
    groups
}

fn smaller_piles(scope: &Scope<'_>, piles: &[Vec<&Site>]) -> Vec<String> {
    const PILES_NAMED: usize = 4;
    let size = |sites: &[&Site]| sites.iter().fold(Amount::default(), |sum, site| sum + site.pile());
    let (named, rest) = piles.split_at(piles.len().min(PILES_NAMED));
    let line = |sites: &Vec<&Site>| {
        format!(
            "in step with them, {} from {}",
            objects(size(sites), sites, sites[0].noun()),
            scope.place_name(sites[0])
        )
    };
    let others = format!("and {} from {}", bytes(size(&rest.concat()).bytes), counted(rest.len() as u64, "other line"));
    named.iter().map(line).chain((!rest.is_empty()).then_some(others)).collect()
}

/// For a rise that follows the input, how much more of that would fit.
fn room(scope: &Scope<'_>, site: &Site, kept: Amount, rise: Rise) -> Option<String> {
    let follows_input = matches!(rise.evidence, Reason::UsedOnce | Reason::Sampled | Reason::OneSequence);
    let free_bytes = free_bytes(scope, site).filter(|_| follows_input && kept.bytes > 0)?;
    Some(format!("the device has room for {:.1} times as much input", 1.0 + free_bytes as f64 / kept.bytes as f64))
}

/// At the peak of the site's device, if it occupies one.
fn free_bytes(scope: &Scope<'_>, site: &Site) -> Option<u64> {
    let device = scope.snapshot.devices.iter().find(|device| Some(device.info.ordinal) == site.device)?;
    site.kind.occupies_device().then_some(device.info.capacity?.saturating_sub(device.peak_bytes))
}

/// Objects and bytes per second. Sites that were judged together have the same rise, which counts once.
fn rates(scope: &Scope<'_>, sites: &[&Site]) -> (f64, f64) {
    let mut rises: Vec<Rise> = sites.iter().filter_map(|site| scope.rises[site.id as usize]).collect();
    rises.sort_by_key(|rise| (rise.from.moment, rise.to.moment, rise.to.live.bytes));
    let peaks: foldhash::HashSet<u64> = sites.iter().map(|site| site.peak.count).collect();
    rises.dedup_by(|one, other| one == other && !peaks.contains(&one.to.live.count));
    let timed = rises
        .iter()
        .map(|rise| (rise.gain(), rise.to.seconds - rise.from.seconds))
        .filter(|(_, seconds)| *seconds > 0.0);
    timed.fold((0.0, 0.0), |sum, (gain, seconds)| {
        (sum.0 + gain.count as f64 / seconds, sum.1 + gain.bytes as f64 / seconds)
    })
}

fn seconds_until_full(scope: &Scope<'_>, sites: &[&Site]) -> Option<f64> {
    let (site, (_, bytes_per_second)) = (sites[0], rates(scope, sites));
    scope.rises[site.id as usize].filter(|rise| rise.goes_on)?;
    (bytes_per_second > 0.0).then_some(free_bytes(scope, site)? as f64 / bytes_per_second)
}

/// `leaked` are other stacks through the same line, whose few objects were never freed either.
fn finding(scope: &Scope<'_>, sites: &[&Site], smaller: &[Vec<&Site>], leaked: &[&Site], rise: Rise) -> Finding {
    let (first, tally) = (sites[0], scope.tally(sites));
    let pile_of = |site: &&Site| match scope.rises[site.id as usize] {
        Some(rise) if rise.lengthens => rise.to.live,
        _ => site.pile(),
    };
    let kept = sites.iter().map(pile_of).fold(Amount::default(), |sum, pile| sum + pile);
    let has_bytes = rise.gain().bytes > 0;
    let level = |amount: Amount| if has_bytes { amount.bytes } else { amount.count };
    let levels: Vec<u64> = tally.ticks.iter().map(|tick: &Tick| level(tick.floor)).collect();
    let size = |level: u64| if has_bytes && level > 0 { bytes(level) } else { number(level) };
    let (top, seconds) = (size(level(kept)), rise.to.seconds - rise.from.seconds);
    let devices = on_devices(sites.iter().filter(|site| !site.kind.is_pinned()).map(|site| site.device));
    let (lines, kept_at) = (group_by(sites, |site| site.place_identity).len() as u64, scope.kept_at(sites));
    let is_kept_elsewhere = kept_at.is_some_and(|at| scope.place_name(first) != scope.locations[at as usize].brief());
    let container =
        first.holder.as_ref().and_then(|holder| holder.container()).filter(|_| lines > 1 || is_kept_elsewhere);
    let message = match first.closed_pool {
        _ if container.is_some() && !rise.lengthens => {
            let container = container.unwrap_or_default();
            let from = if lines > 1 { counted(lines, "line") } else { "another line".to_owned() };
            format!("`{container}` keeps {} from {from}, which piled up to {top}{devices}", plural(first.noun()))
        }
        _ if rise.lengthens && kept.count > 1 => {
            format!("{} made at one line kept getting larger, to {top}{devices}", plural(first.noun()))
        }
        _ if rise.lengthens => format!("a {} made at one line kept getting larger, to {top}{devices}", first.noun()),
        Some(pool) => format!("{}'s pool kept growing at one line, to {top}{devices}", pool.name),
        None => format!("{} made at one line piled up to {top}{devices}", plural(first.noun())),
    };
    let chart = format!("{} {} {top} in {}", size(levels[0]), sparkline(&levels), duration(seconds));
    let forecast = seconds_until_full(scope, sites).filter(|_| scope.snapshot.state == State::Running);
    let finding = scope
        .finding_across(sites, message)
        .evidence(leaked.iter().copied().chain(smaller.concat()))
        .details([format!("{chart}: {}", fate(sites, &tally, kept, rise))])
        .details(what_was_seen(rise))
        .details(room(scope, first, kept, rise))
        .details(forecast.map(|seconds| format!("at this rate the device is full in {}", duration(seconds))))
        .details(scope.largest_places(sites, |site| pile_of(&site).bytes))
        .details(smaller_piles(scope, smaller))
        .details((!leaked.is_empty()).then(|| {
            format!(
                "{} from other callers of that line never freed either",
                objects(scope.tally(leaked).live, leaked, first.noun())
            )
        }))
        .details(scope.holder(sites, |site| pile_of(&site).bytes))
        .details(leak::reach(sites).filter(|_| first.holder.is_none()))
        .details(holders::views(first))
        .details(scope.keeping_candidates(sites))
        .advice(what_would_decide(rise))
        .advice(advice(scope, first, &tally, rise))
        .advice(scope.how_to_find_holder(first))
        .advice(scope.how_to_suppress(sites));
    with_rates(Finding { kept_at, ..finding }, scope, sites, kept.bytes)
}

pub fn with_rates(finding: Finding, scope: &Scope<'_>, sites: &[&Site], bytes: u64) -> Finding {
    let (count_per_second, bytes_per_second) = rates(scope, sites);
    finding
        .data("bytes_per_second", bytes_per_second)
        .data("count_per_second", count_per_second)
        .data("bytes", bytes)
        .data("seconds_until_full", seconds_until_full(scope, sites))
        .weight(bytes)
}

fn what_was_seen(rise: Rise) -> Option<String> {
    let seen = match rise.evidence {
        Reason::Unused => "the old ones are never used again",
        Reason::Reread => "the program goes over all of them again as each is added",
        Reason::Waits => "old ones are freed, but fewer than are made, as in a queue that falls behind",
        Reason::RanOut => "the program uses them, but they were still piling up when memory ran out",
        Reason::UsedOnce => "they were read once, later, as results that are gathered are",
        Reason::Sampled => "kernels still read the old ones, as they do a replay buffer or a cache that is filling",
        Reason::OneSequence => "several get longer together, as the keys and values of one long sequence do",
        Reason::MayBeGarbage => "they have outlived no full collection",
        Reason::RisingSizes => "they get larger, as when a pool keeps what it took for smaller requests",
        Reason::UseUnknown if rise.is_certain => "they were still piling up at the end",
        Reason::UseUnknown if rise.goes_on => "they may be a fixed set, or a pool that is nearly large enough",
        Reason::UseUnknown => "they stopped rising, and whether the program then used them was not seen",
        _ if rise.is_certain => return None,
        _ => "it stopped before the end of the run",
    };
    Some(if rise.is_certain { seen.to_owned() } else { format!("this may be no leak: {seen}") })
}

fn what_would_decide(rise: Rise) -> Option<&'static str> {
    let advice = match rise.evidence {
        _ if rise.is_certain => return None,
        Reason::UsedOnce => "if the input can be much larger, move each to the CPU or reduce it as it comes",
        Reason::OneSequence => "to decide, run a second sequence: a cache starts again from nothing",
        Reason::MayBeGarbage => "to decide, call GC.gc() now and then: garbage goes, and a leak stays",
        Reason::RisingSizes => "to decide, empty the pool between sizes: a leak's segments stay",
        _ => "to decide, run it longer: what is bounded levels off, or starts to drop its oldest",
    };
    Some(advice)
}

fn fate(sites: &[&Site], tally: &Tally, kept: Amount, rise: Rise) -> String {
    let site = sites[0];
    if rise.lengthens {
        return format!("{}, each in place of a smaller one", counted(tally.total.count, site.noun()));
    }
    let freed = match (tally.live.count >= kept.count, tally.total.count > kept.count) {
        (true, false) => ", none freed".to_owned(),
        (true, true) => format!(" not freed, of {} made", number(tally.total.count)),
        (false, false) => ", none freed until the end".to_owned(),
        (false, true) => format!(" held at once, of {} made", number(tally.total.count)),
    };
    let each = if site.is_per_task { ", one for each task" } else { "" };
    format!("{}{each}{freed}", objects(kept, sites, site.noun()))
}

fn advice(scope: &Scope<'_>, site: &Site, tally: &Tally, rise: Rise) -> Vec<String> {
    if let Some(advice) = frameworks::growth_advice(&scope.frames(site)).filter(|_| !rise.lengthens) {
        return vec![advice.to_owned()];
    }
    let collection = "look for a list, dict or cache that gains one each time round".to_owned();
    let for_pool = site.pool().and_then(|pool| pool.blocks.growth_advice);
    match release_call(site) {
        _ if rise.lengthens => {
            vec!["look for a value that is joined to itself each time round, and bound or reset it".to_owned()]
        }
        call if site.is_segment_of_own_pool() => {
            let release = call.map_or_else(|| "give each back".to_owned(), |call| format!("call {call} for each"));
            vec![format!("their blocks were freed, and the pool still took new ones: reuse them, or {release}")]
        }
        _ if site.role == Role::Library => {
            vec!["a library keeps these for itself: reuse its plans, handles and streams".to_owned()]
        }
        _ if scope.is_julia => {
            let holder =
                if site.holder.is_some() { "what holds them" } else { "the Vector, Dict or closure that gains them" };
            vec![format!("empty or bound {holder}, or keep copies on the CPU with Array(x); GC.gc() cannot free them")]
        }
        _ if site.holder.is_some() && !scope.is_native => {
            site.holder.iter().map(|holder| holders::way_to_release(site, holder).to_owned()).collect()
        }
        _ if site.searched == Some(Extent::Everything) && site.pool() == Some(&PYTORCH) => {
            vec!["look for a hook or a custom autograd function that keeps its own output, or a view of it".to_owned()]
        }
        Some(call) if site.role == Role::Program && tally.live.count > 0 && scope.is_native => {
            vec![if tally.total.count > tally.peak.count.saturating_add(1) {
                format!("look for a path from {} that does not call {call}, such as an early return", site.api)
            } else {
                format!("call {call} for each {}, or make one and reuse it", site.api)
            }]
        }
        Some(call) if site.role == Role::Program => vec![format!("{collection}, or a missing {call}")],
        _ => [collection].into_iter().chain(for_pool.map(str::to_owned)).collect(),
    }
}
