//! Sites that kept rising.

use culeak_record::{Holder, Kind, Role, Step, Tick};

use super::leak::release_call;
use super::{Finding, Scope, objects};
use crate::tally::Tally;
use crate::verdict::Rise;
use crate::words::{bytes, counted, duration, number, on_devices, plural, sparkline};
use crate::{Site, Verdict};

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let places = scope.places(|site| site.verdict == Verdict::Growing);
    places.iter().filter_map(|sites| Some(finding(scope, sites, joint_rise(scope, sites)?))).collect()
}

fn joint_rise(scope: &Scope<'_>, sites: &[&Site]) -> Option<Rise> {
    sites.iter().filter_map(|site| scope.rises[site.id as usize]).reduce(|one, other| Rise {
        start: one.start.min(other.start),
        top: one.top.max(other.top),
        lengthens: one.lengthens && other.lengthens,
    })
}

fn finding(scope: &Scope<'_>, sites: &[&Site], rise: Rise) -> Finding {
    let (first, tally) = (sites[0], scope.tally(sites));
    let starts = &scope.snapshot.clock.tick_starts;
    let seconds = starts[rise.top] - starts[rise.start];
    let (before, after) = (tally.ticks[rise.start].floor, tally.ticks[rise.top].floor);
    let per_second = |gain: u64| if seconds > 0.0 { gain as f64 / seconds } else { 0.0 };
    let has_bytes = after.bytes > before.bytes;
    let level = |tick: &Tick| if has_bytes { tick.floor.bytes } else { tick.floor.count };
    let levels: Vec<u64> = tally.ticks.iter().map(level).collect();
    let size = |level: u64| if has_bytes && level > 0 { bytes(level) } else { number(level) };
    let top = if rise.lengthens {
        after.bytes
    } else if has_bytes {
        tally.peak.bytes
    } else {
        tally.peak.count
    };
    let devices = on_devices(sites.iter().filter(|site| site.kind != Kind::Pinned).map(|site| site.device));
    let message = match first.closed_pool {
        _ if rise.lengthens => {
            format!("a {} made at one line kept getting larger, to {}{devices}", first.noun(), size(top))
        }
        Some(pool) => format!("{}'s pool kept growing at one line, to {}{devices}", pool.name, size(top)),
        None => format!("{} made at one line piled up to {}{devices}", plural(first.noun()), size(top)),
    };
    let chart = format!("{} {} {} in {}", size(levels[0]), sparkline(&levels), size(top), duration(seconds));
    scope
        .finding(sites, message)
        .details([format!("{chart}: {}", fate(first, &tally, rise))])
        .details(scope.holder(sites))
        .advice(advice(scope, first, &tally, rise))
        .advice(scope.how_to_find_holder(first))
        .advice(scope.how_to_suppress(first))
        .data("bytes_per_second", per_second(after.bytes.saturating_sub(before.bytes)))
        .data("count_per_second", per_second(after.count.saturating_sub(before.count)))
        .data("bytes", tally.peak.bytes)
        .weight(tally.peak.bytes)
}

fn fate(site: &Site, tally: &Tally, rise: Rise) -> String {
    if rise.lengthens {
        return format!("{}, each in place of a smaller one", counted(tally.total.count, site.noun()));
    }
    let kept = if tally.live.count > 0 { tally.live } else { tally.peak };
    let freed = match (tally.live.count > 0, tally.total.count > kept.count) {
        (true, false) => ", none freed".to_owned(),
        (true, true) => format!(" not freed, of {} made", number(tally.total.count)),
        (false, false) => ", none freed until the end".to_owned(),
        (false, true) => format!(" kept until the end, of {} made", number(tally.total.count)),
    };
    format!("{}{freed}", objects(kept, site.noun()))
}

fn advice(scope: &Scope<'_>, site: &Site, tally: &Tally, rise: Rise) -> Vec<String> {
    let collection = "look for a list, dict or cache that gains one each time round".to_owned();
    let for_pool = site.pool().and_then(|pool| pool.blocks.as_ref()?.growth_advice);
    match release_call(site) {
        _ if rise.lengthens => {
            vec!["look for a value that is joined to itself each time round, and bound or reset it".to_owned()]
        }
        _ if site.role == Role::Library => {
            vec!["a library keeps these for itself: reuse its plans, handles and streams".to_owned()]
        }
        _ if site.holder.is_some() => site.holder.iter().map(|holder| way_to_release(holder).to_owned()).collect(),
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

fn way_to_release(holder: &Holder) -> &'static str {
    match holder.keeper() {
        Some(Step::AutogradGraph) => "keep that tensor's .detach() or .item() in its place",
        Some(Step::Traceback) => "keep the exception's text in its place, or clear its __traceback__",
        Some(Step::Cache) => "give the cache a size limit, or keep GPU memory out of it",
        Some(Step::Cycle { .. }) => "break the cycle, as with a weakref, or call gc.collect() now and then",
        _ => "clear or bound what holds them, or keep copies on the CPU instead",
    }
}
