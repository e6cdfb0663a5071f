//! Calls that failed for lack of memory. The line that fails is seldom the line that holds the memory.

use std::ops::Add;

use culeak_record::{Amount, Failure, Kind, Role, State};

use super::finding::ROUTINE;
use super::{Finding, Scope, uncollected};
use crate::division::{Share, inside_library};
use crate::tally::group_by;
use crate::words::{bytes, counted, on_devices, sum, times};
use crate::{Division, Owner, Purpose, Severity, Site, Verdict};

const HOLDERS_NAMED: usize = 5;
/// With this much more free than was asked for, other processes were not in the way. It is enough for a context.
const ROOM_TO_SPARE: u64 = 1 << 30;

/// The failures of one place, the latest last.
pub type Group<'a> = Vec<(&'a Site, &'a Failure)>;

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let is_retry = |group: &Group<'_>| scope.is_julia && group.iter().all(|(_, failure)| failure.recovered);
    let (retries, others): (Vec<_>, Vec<_>) = groups(scope).into_iter().partition(is_retry);
    others.iter().map(|group| finding(scope, group)).chain(routine_retries(scope, &retries.concat())).collect()
}

/// A full device is how CUDA.jl learns that it is time to collect.
fn routine_retries(scope: &Scope<'_>, retries: &Group<'_>) -> Option<Finding> {
    let (_, latest) = retries.iter().max_by(|one, other| one.1.last_seconds.total_cmp(&other.1.last_seconds))?;
    let sites: Vec<&Site> = retries.iter().map(|(site, _)| *site).collect();
    let failures = sum(retries.iter().map(|(_, failure)| failure.failures));
    let first_seconds = retries.iter().map(|(_, failure)| failure.first_seconds).fold(f64::MAX, f64::min);
    let message = format!("requests failed {} for lack of memory, and succeeded after a collection", times(failures));
    let finding = scope.finding(&sites, message).advice(["that is routine for CUDA.jl, and costs only time"]);
    let finding = with_figures(finding, latest, failures, first_seconds).data(ROUTINE, true);
    Some(Finding { severity: Severity::Note, ..finding })
}

fn with_figures(finding: Finding, latest: &Failure, failures: u64, first_seconds: f64) -> Finding {
    finding
        .data("requested_bytes", latest.requested_bytes)
        .data("failures", failures)
        .data("other_process_bytes", latest.other_process_bytes)
        .data("free_bytes", latest.free_bytes)
        .data("idle_bytes", latest.idle_bytes)
        .data("limit_bytes", latest.limit_bytes)
        .data("first_seconds", first_seconds)
}

pub fn groups<'a>(scope: &'a Scope<'_>) -> Vec<Group<'a>> {
    let all = &scope.snapshot.failures;
    // A pool's own failure comes with the driver's refusal of a segment. If the pool was given an allocator of the
    // program's, only the size shows that it was one.
    let is_echo = |site: &Site, failure: &Failure| {
        let is_cause = |other: &Failure| {
            let pool = scope.site(other.site);
            (pool.kind.is_block() && pool.place_identity == site.place_identity)
                && (site.role == Role::Segment || other.requested_bytes == failure.requested_bytes)
        };
        !site.kind.is_block() && all.iter().any(is_cause)
    };
    let failures = all.iter().filter_map(|failure| Some((scope.candidate(failure.site)?, failure)));
    let mut groups = group_by(failures.filter(|(site, failure)| !is_echo(site, failure)), |(site, _)| {
        (site.place_identity, site.kind, site.device)
    });
    groups.iter_mut().for_each(|group| group.sort_by(|one, other| one.1.last_seconds.total_cmp(&other.1.last_seconds)));
    groups
}

fn finding(scope: &Scope<'_>, group: &Group<'_>) -> Finding {
    let (site, latest) = group[group.len() - 1];
    let sites: Vec<&Site> = group.iter().rev().map(|(site, _)| *site).collect();
    let failures = sum(group.iter().map(|(_, failure)| failure.failures));
    let first_seconds = group.iter().map(|(_, failure)| failure.first_seconds).fold(latest.first_seconds, f64::min);
    let recovered = group.iter().all(|(_, failure)| failure.recovered);
    let request = match latest.requested_bytes {
        Some(size) => format!("a request for {}", bytes(size)),
        None => format!("the making of a {}", site.noun()),
    };
    let (memory, devices) = match site.kind {
        Kind::Pinned | Kind::PinnedBlock => ("pinned host memory", String::new()),
        _ => ("memory", on_devices([site.device])),
    };
    let repeats = if failures > 1 { format!(" {}", times(failures)) } else { String::new() };
    let outcome = if recovered { "; as large a one succeeded later" } else { "" };
    let holders = holders(scope, site, latest);
    let shares = shares(scope, latest);
    let division = Division::of(shares.iter().copied());
    let rows = division.iter().flat_map(|division| division.rows(|site| scope.place_name(site)));
    let mut finding = scope
        .finding(&sites, format!("{request}{devices} failed{repeats} for lack of {memory}{outcome}"))
        .details(device_state(latest))
        .details(latest.limit_bytes.map(|limit| limit_of_pool(scope, site, limit)))
        .details(latest.held_finalizers.then(|| "a lock was held, so no finalizer could free any garbage".to_owned()))
        .details(rows.map(|(size, purpose, parts)| format!("{:>10}  {purpose:11}  {parts}", bytes(size))))
        .details(holders.iter().map(|(sites, amount)| {
            let growing = if sites.iter().any(|site| site.verdict == Verdict::Growing) { ", growing" } else { "" };
            let held_then = |site: &Site| {
                let parts = latest.largest_sites.iter().filter(|(recorded, _)| scope.site(*recorded).id == site.id);
                sum(parts.map(|(_, amount)| amount.bytes))
            };
            let kept_at = scope.kept_at(sites).map(|at| format!("kept at {}", scope.locations[at as usize].brief()));
            let about = scope.holder(sites, held_then).into_iter().chain(kept_at);
            let holder = String::from_iter(about.map(|words| format!(", {words}")));
            let things = if sites[0].kind == Kind::Cost {
                sites[0].what_a_cost_is()
            } else {
                counted(amount.count, sites[0].noun())
            };
            format!(
                "{} was in use from {} ({things}{growing}{holder})",
                bytes(amount.bytes),
                name(scope, sites[0], site)
            )
        }))
        .details(inside_largest(scope, &shares))
        .advice([advice(scope, site, latest, &holders, division.as_ref())])
        .advice(holders.first().and_then(|(sites, _)| scope.how_to_find_holder(sites[0])))
        .evidence(holders.iter().flat_map(|(sites, _)| sites.iter().copied()))
        // The earliest failure comes first, in one process or many: later ones may follow from it.
        .weight(u64::MAX - scope.snapshot.process.started_at.saturating_add((first_seconds * 1e9) as u64));
    finding.data.extend(division.iter().flat_map(Division::as_json));
    if recovered || scope.snapshot.state == State::Exited(0) {
        finding.severity = Severity::Note;
    }
    with_figures(finding, latest, failures, first_seconds)
}

/// A holder's place. If that is the failed call's too, it may be a helper that all allocations pass through.
fn name(scope: &Scope<'_>, holder: &Site, failed: &Site) -> String {
    let outer = holder.stack.iter().skip(holder.place.map_or(0, |position| position + 1));
    let caller =
        outer.map(|&at| &scope.locations[at as usize]).find(|frame| frame.owner == Owner::User && frame.line.is_some());
    match caller.filter(|_| holder.place_identity == failed.place_identity) {
        Some(caller) => format!("{} through {}", scope.place_name(holder), caller.brief()),
        None => scope.place_name(holder),
    }
}

/// The places that held most, the largest first.
fn holders<'a>(scope: &'a Scope<'_>, failed: &Site, failure: &Failure) -> Vec<(Vec<&'a Site>, Amount)> {
    let shown = failure.largest_sites.iter().filter_map(|&(site, amount)| Some((scope.shown(site)?, amount)));
    let shown = shown.filter(|(site, amount)| amount.bytes > 0 && !site.is_visible_segment());
    let mut places: Vec<(Vec<&Site>, Amount)> =
        group_by(shown, |(site, _)| (site.place_identity, site.kind, site.noun(), name(scope, site, failed)))
            .into_iter()
            .map(|place| {
                (
                    place.iter().map(|part| part.0).collect(),
                    place.iter().map(|part| part.1).fold(Amount::default(), Amount::add),
                )
            })
            .collect();
    places.sort_by_key(|(_, amount)| std::cmp::Reverse(amount.bytes));
    places.truncate(HOLDERS_NAMED);
    places
}

fn limit_of_pool(scope: &Scope<'_>, site: &Site, limit: u64) -> String {
    let setting = match site.pool().and_then(|pool| pool.blocks.limit_setting) {
        Some(setting) => setting,
        None if site.kind.is_block() => "its own settings",
        None if scope.is_julia => "JULIA_CUDA_HARD_MEMORY_LIMIT",
        None => "its maxSize",
    };
    format!("the device had room, but the pool is limited to {} by {setting}", bytes(limit))
}

/// What each site that is shown held. The record has a survey only if the largest sites are not all.
fn shares<'a>(scope: &'a Scope<'_>, failure: &Failure) -> Vec<Share<'a>> {
    let largest = Vec::from_iter(failure.largest_sites.iter().map(|(site, amount)| (*site, amount.bytes)));
    let held = scope.snapshot.surveys.get(&failure.site).unwrap_or(&largest);
    held.iter().filter_map(|&(site, bytes)| Some((scope.shown(site)?, bytes))).collect()
}

/// If one line had most of the memory, where inside the library that it calls.
fn inside_largest(scope: &Scope<'_>, shares: &[Share<'_>]) -> Vec<String> {
    let size =
        |shares: &[Share<'_>]| sum(shares.iter().filter(|(site, _)| site.kind.is_memory()).map(|(_, bytes)| *bytes));
    let places = group_by(shares.iter().copied(), |(site, _)| site.place_identity);
    let Some(largest) = places.iter().find(|place| size(place) > size(shares) / 2) else { return Vec::new() };
    let line = |(size, frame)| format!("under {}, {} came from {frame}", scope.place_name(largest[0].0), bytes(size));
    inside_library(largest, &scope.locations).into_iter().map(line).collect()
}

fn advice_for(purpose: Purpose, scope: &Scope<'_>) -> &'static str {
    let has_trained = scope.sites.iter().any(|site| site.backward_place.is_some());
    match purpose {
        Purpose::Activations if has_trained => {
            "activations grow with the batch: use a smaller one, or activation checkpointing"
        }
        Purpose::Activations => "if no backward pass follows, run under torch.no_grad(); otherwise use a smaller batch",
        Purpose::Optimizer => {
            "use an optimizer with less state, such as an 8-bit Adam or Adafactor, or train fewer weights"
        }
        Purpose::Gradients => "train fewer weights, as with LoRA, or shard them over several GPUs",
        Purpose::Weights => {
            "load the weights in a smaller type, such as bfloat16, keep one copy, or shard them over several GPUs"
        }
        Purpose::Cache => {
            "keys and values grow with the context: use a shorter one, fewer sequences at once, or a quantized cache"
        }
        Purpose::Workspace => "use fewer streams, and turn off torch.backends.cudnn.benchmark",
    }
}

fn device_state(failure: &Failure) -> Option<String> {
    let parts = [
        (failure.free_bytes, "free"),
        (failure.own_bytes, "in this process"),
        (failure.idle_bytes.filter(|&idle| idle > 0), "idle in its pools"),
        (failure.other_process_bytes, "in other processes"),
    ];
    let parts: Vec<String> =
        parts.iter().filter_map(|(size, words)| Some(format!("{} {words}", bytes((*size)?)))).collect();
    (!parts.is_empty()).then(|| format!("at that moment: {}", parts.join(", ")))
}

fn advice(
    scope: &Scope<'_>,
    site: &Site,
    failure: &Failure,
    holders: &[(Vec<&Site>, Amount)],
    division: Option<&Division<'_>>,
) -> String {
    let held = sum(holders.iter().map(|(_, amount)| amount.bytes));
    let own = failure.own_bytes.unwrap_or(held);
    let requested = failure.requested_bytes.unwrap_or(0);
    let device = scope
        .snapshot
        .devices
        .iter()
        .find(|device| Some(device.info.ordinal) == site.device && site.kind.occupies_device());
    let growing = holders.iter().flat_map(|(sites, _)| sites).find(|site| site.verdict == Verdict::Growing);
    let lacking = requested.saturating_sub(failure.free_bytes.unwrap_or(0));
    let are_to_blame = |others: u64| {
        others > own && others >= lacking && failure.free_bytes < Some(requested.saturating_add(ROOM_TO_SPARE))
    };
    let main_purpose = division.filter(|division| division.total() > own / 4).and_then(Division::largest);
    let choose = "choose a GPU with room through CUDA_VISIBLE_DEVICES";
    match (growing, holders.iter().find(|(sites, _)| sites[0].kind != Kind::Context)) {
        _ if device.and_then(|device| device.info.capacity).is_some_and(|capacity| requested > capacity) => {
            "the request is larger than the whole device: check how its size is worked out".to_owned()
        }
        _ if failure.held_finalizers && growing.is_none_or(|site| site.certain != Some(true)) => {
            "call GC.gc() before taking the lock, allocate outside it, or give temporaries to CUDA.unsafe_free!"
                .to_owned()
        }
        _ if uncollected::made_it_fail(scope, failure) => uncollected::advice(scope)[0].to_owned(),
        _ if failure.limit_bytes.is_none() && failure.other_process_bytes.is_some_and(are_to_blame) => {
            format!("other processes hold most of the device: see which in nvidia-smi, or {choose}")
        }
        _ if site.kind == Kind::Context => format!("a context needs some hundred MiB: {choose}"),
        (Some(growing), _) => {
            format!("stop the growth at {}, which filled the memory", name(scope, growing, site))
        }
        (None, _) if main_purpose.is_some() => {
            main_purpose.map(|purpose| advice_for(purpose, scope)).unwrap_or_default().to_owned()
        }
        (None, Some((sites, _))) if held > requested / 2 => {
            format!("free or shrink what {} makes before this call, or ask for less", name(scope, sites[0], site))
        }
        _ => "ask for less at a time, as with a smaller batch".to_owned(),
    }
}
