//! What a native program, now exited, never freed.

use culeak_record::{Holder, Kind, Role, State, Uncertainty};

use super::{Finding, Scope, objects};
use crate::settings::Leaks;
use crate::tally::group_by;
use crate::words::{MIB, bytes, counted, number, on_devices, sum};
use crate::{Rule, Severity, Site};

/// Nearly every program leaves a stream or a graph, and the driver takes memory for those 2 MiB at a time.
const REAL_MEMORY: u64 = 8 * MIB;

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    if !applies(scope) {
        return Vec::new();
    }
    let is_growing = |site: &&Site| site.certain == Some(true) && scope.filter.admits(Rule::Growth, site);
    let growing: Vec<&Site> = scope.sites.iter().filter(is_growing).collect();
    // The `growth` at its line tells of it.
    let sites = scope.candidates(|site| is_leaked(site) && !growing.iter().any(|other| is_beside(site, other)));
    let places = group_by(sites, |site| (site.place_identity, site.kind, severity(scope, site) as u8));
    places.iter().map(|sites| Finding { severity: severity(scope, sites[0]), ..finding(scope, sites) }).collect()
}

/// What the scan could not decide neither fails a program nor lets it pass as clean. What it never looked for stays an error.
fn severity(scope: &Scope<'_>, site: &Site) -> Severity {
    let Some(reach) = site.reach.as_deref().filter(|reach| scope.leaks == Leaks::Lost && reach.lost == 0) else {
        return Severity::Error;
    };
    if reach.reachable >= site.live.count {
        Severity::Note
    } else if sum([reach.reachable, reach.uncertain]) >= site.live.count {
        Severity::Warning
    } else {
        Severity::Error
    }
}

pub fn applies(scope: &Scope<'_>) -> bool {
    scope.is_native && scope.saw_every_call() && matches!(scope.snapshot.state, State::Exited(_))
}

pub fn is_leaked(site: &Site) -> bool {
    let counts = match site.kind {
        Kind::Graph | Kind::Stream => site.live.bytes >= REAL_MEMORY,
        kind => kind.is_memory() || matches!(kind, Kind::FftPlan | Kind::Handle),
    };
    counts && site.role == Role::Program && site.live.count > 0 && site.certain != Some(true)
}

pub fn is_beside(site: &Site, other: &Site) -> bool {
    (site.place_identity, site.kind) == (other.place_identity, other.kind)
}

/// What the scan at exit says of the sites' live objects.
pub fn reach(sites: &[&Site]) -> Option<String> {
    let scanned: Vec<_> = sites.iter().filter_map(|site| site.reach.as_deref()).collect();
    let path = &scanned.iter().max_by_key(|reach| reach.reachable)?.path;
    let (reachable, lost) = (sum(scanned.iter().map(|one| one.reachable)), sum(scanned.iter().map(|one| one.lost)));
    let unsure = sum(sites.iter().map(|site| site.live.count)).saturating_sub(sum([reachable, lost]));
    let reason = scanned.iter().max_by_key(|reach| reach.uncertain)?.uncertainty;
    let parts = [
        (lost, "lost: no pointer was left at exit".to_owned()),
        (reachable, format!("still reachable from {}", Holder::at(vec![path.clone()]))),
        (unsure, format!("perhaps lost: {}", reason.map_or("the scan at exit could not be sure", why_uncertain))),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|(count, _)| *count > 0).collect();
    let words = |(count, words): &(u64, String)| {
        if parts.len() > 1 { format!("{} {words}", number(*count)) } else { words.clone() }
    };
    Some(Vec::from_iter(parts.iter().map(words)).join("; ")).filter(|line| !line.is_empty())
}

fn why_uncertain(reason: Uncertainty) -> &'static str {
    match reason {
        Uncertainty::OnStack => "only a thread's stack leads there, perhaps from a variable that is no longer in use",
        Uncertainty::Trace => "only a container's unused room, a packed field or memory from mmap leads there",
        Uncertainty::Thread => "no pointer was found, but a thread that had not ended may have had one",
        Uncertainty::OtherMalloc => "the scan at exit can follow pointers only through glibc's malloc",
        Uncertainty::OutOfTime => "the scan at exit stopped, because its time ran out",
        Uncertainty::OutOfMemory => "the scan at exit stopped, because it could get no memory",
        Uncertainty::Unreadable => "no pointer was found, but some memory could not be read, such as managed memory",
    }
}

fn finding(scope: &Scope<'_>, sites: &[&Site]) -> Finding {
    let (first, tally) = (sites[0], scope.tally(sites));
    let (verb, them) = if tally.live.count == 1 { ("was", "it") } else { ("were", "them") };
    let freed = if first.kind.is_memory() { "freed" } else { "destroyed" };
    let devices = on_devices(sites.iter().filter(|site| !site.kind.is_pinned()).map(|site| site.device));
    let what = match tally.live.bytes {
        size if size == 0 || tally.live.count == 1 => objects(tally.live, sites, first.noun()),
        size => format!("{} with {}", counted(tally.live.count, first.noun()), bytes(size)),
    };
    let others = tally.total.count.saturating_sub(tally.live.count);
    let made = match others {
        0 => format!("made by {}", maker(first)),
        _ => format!("{} made by {}, and {} of them {freed}", number(tally.total.count), maker(first), number(others)),
    };
    let reclaimed = format!("the end of the context took {them} back, which does not count as the program's doing");
    let release = release_call(first).map_or_else(|| format!("release {them}"), |call| format!("call {call}"));
    let advice = match others {
        0 => format!("{release} when you are done with {them}"),
        _ => format!("look for a path that does not {release}, such as an early return or an error"),
    };
    scope
        .finding(sites, format!("{what}{devices} {verb} never {freed}"))
        .details([made])
        .details((tally.reclaimed.count > 0).then_some(reclaimed))
        .details(reach(sites))
        .advice([advice])
        .advice(scope.how_to_suppress(sites))
        .data("bytes", tally.live.bytes)
        .data("count", tally.live.count)
        // Lost ones come first.
        .weight(tally.live.bytes | u64::from(sites.iter().any(|site| site.is_reachable() == Some(false))) << 63)
}

fn maker(site: &Site) -> String {
    if site.kind.is_block() { format!("{}'s allocator", site.api) } else { site.api.to_string() }
}

/// The call that undoes the site's, in the same API.
pub fn release_call(site: &Site) -> Option<String> {
    let api = &*site.api;
    let has = |part: &str| api.contains(part);
    let (runtime, driver) = match site.kind {
        Kind::Block | Kind::PinnedBlock => return None,
        Kind::Imported if has("Ipc") => ("cudaIpcCloseMemHandle", "cuIpcCloseMemHandle"),
        Kind::Imported if has("External") => ("cudaDestroyExternalMemory", "cuDestroyExternalMemory"),
        Kind::Imported if has("Pointer") => ("cudaFree", "cuMemFree"),
        _ if site.labels.contains_key("exported") => {
            return Some("cuMemRelease, and close() on its exported descriptor,".to_owned());
        }
        _ if has("Multicast") || has("Shareable") && site.kind == Kind::Imported => {
            return Some("cuMemRelease".to_owned());
        }
        _ if api == "ncclMemAlloc" => return Some("ncclMemFree".to_owned()),
        _ if api == "cufftXtMalloc" => return Some("cufftXtFree".to_owned()),
        Kind::FftPlan => return Some("cufftDestroy".to_owned()),
        Kind::Handle if api.starts_with("nccl") => return Some("ncclCommDestroy".to_owned()),
        Kind::Handle if api.starts_with("curand") => return Some("curandDestroyGenerator".to_owned()),
        Kind::Handle => return api.split_once("Create").map(|(library, _)| format!("{library}Destroy")),
        Kind::Pinned if has("Register") => ("cudaHostUnregister", "cuMemHostUnregister"),
        _ if api == "cuMemCreate" => return Some("cuMemUnmap and cuMemRelease".to_owned()),
        Kind::Device if has("Async") => ("cudaFreeAsync", "cuMemFreeAsync"),
        Kind::Device | Kind::Managed => ("cudaFree", "cuMemFree"),
        Kind::Pinned => ("cudaFreeHost", "cuMemFreeHost"),
        Kind::Array if has("Mipmapped") => ("cudaFreeMipmappedArray", "cuMipmappedArrayDestroy"),
        Kind::Array => ("cudaFreeArray", "cuArrayDestroy"),
        Kind::Graph if has("Instantiate") => ("cudaGraphExecDestroy", "cuGraphExecDestroy"),
        Kind::Graph => ("cudaGraphDestroy", "cuGraphDestroy"),
        Kind::Stream => ("cudaStreamDestroy", "cuStreamDestroy"),
        Kind::Event => ("cudaEventDestroy", "cuEventDestroy"),
        Kind::Texture if has("Surf") => ("cudaDestroySurfaceObject", "cuSurfObjectDestroy"),
        Kind::Texture => ("cudaDestroyTextureObject", "cuTexObjectDestroy"),
        Kind::Pool => ("cudaMemPoolDestroy", "cuMemPoolDestroy"),
        Kind::Module if has("Library") => ("cudaLibraryUnload", "cuLibraryUnload"),
        Kind::Module => return Some("cuModuleUnload".to_owned()),
        _ => return None,
    };
    Some(if api.starts_with("cuda") { runtime } else { driver }.to_owned())
}
