//! Calls that allocate nothing by name, yet took much device memory: for code, for a workspace, or for a graph.

use culeak_record::{Amount, Kind};

use super::{Finding, Scope};
use crate::Site;
use crate::words::{MIB, bytes, counted, on_devices};

const MUCH: u64 = 256 * MIB;
/// A server has a few workers, each of which needs its own.
const MANY_STREAMS: u64 = 8;

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let of_places = |is_meant: fn(&Site) -> bool, finding: fn(&Scope<'_>, &[&Site]) -> Option<Finding>| {
        Vec::from_iter(
            scope
                .places(|site| is_meant(site) && site.certain != Some(true))
                .iter()
                .filter_map(|sites| finding(scope, sites)),
        )
    };
    let calls = scope
        .places(|site| site.kind == Kind::Cost && site.place.is_some() && site.cause() != Some("graphs"))
        .into_iter()
        .filter_map(|sites| finding(scope, &sites));
    let workspaces = of_places(|site| site.is_blas_workspace, workspaces);
    calls.chain(workspaces).chain(of_places(|site| site.kind == Kind::Graph, huge_graph)).collect()
}

pub fn are_many_workspaces(all: Amount) -> bool {
    all.bytes >= MUCH && all.count >= MANY_STREAMS
}

fn workspaces(scope: &Scope<'_>, sites: &[&Site]) -> Option<Finding> {
    let all = Some(scope.tally(sites).peak).filter(|&all| are_many_workspaces(all))?;
    let devices = on_devices(sites.iter().map(|site| site.device));
    let finding = scope
        .finding(sites, format!("{} took {}{devices}", counted(all.count, "cuBLAS workspace"), bytes(all.bytes)))
        .details(["PyTorch keeps one for each stream and thread that multiplies matrices; empty_cache() frees none"
            .to_owned()])
        .advice([
            "reuse a few streams and threads, or make the workspaces smaller with CUBLAS_WORKSPACE_CONFIG=:4096:2",
        ]);
    Some(finding.data("bytes", all.bytes).weight(all.bytes))
}

fn huge_graph(scope: &Scope<'_>, sites: &[&Site]) -> Option<Finding> {
    let all = Some(scope.tally(sites).peak).filter(|all| all.bytes / all.count.max(1) >= MUCH)?;
    let devices = on_devices(sites.iter().map(|site| site.device));
    let finding = scope
        .finding(sites, format!("{} took {}{devices} when instantiated", counted(all.count, "graph"), bytes(all.bytes)))
        .details(["each node of a graph takes device memory, and so do its kernels' local arrays".to_owned()])
        .advice(["capture one step, and replay that for each"]);
    Some(finding.data("bytes", all.bytes).weight(all.bytes))
}

fn finding(scope: &Scope<'_>, sites: &[&Site]) -> Option<Finding> {
    let size = Some(scope.tally(sites).peak.bytes).filter(|&size| size >= MUCH)?;
    let api = &sites[0].api;
    let (cause, advice) = if sites[0].cause() == Some("heap") {
        (
            "the first kernel that calls malloc or new reserves the whole of the device's heap",
            "make the heap smaller, through cudaLimitMallocHeapSize",
        )
    } else if api.contains("Launch") {
        (
            "a first launch reserves the kernel's local memory for every thread that the device can hold",
            "shrink the kernel's local arrays and recursion; nvcc -Xptxas -v prints its stack frame",
        )
    } else if api.contains("Limit") {
        (
            "the driver reserves a stack limit for every thread that the device can hold, and a heap limit whole",
            "set a lower limit",
        )
    } else {
        ("the driver keeps the memory until the context ends", "leave room for it when you size pools and batches")
    };
    let devices = on_devices(sites.iter().map(|site| site.device));
    let message = format!("{api} took {}{devices}, though it allocates nothing by name", bytes(size));
    Some(scope.finding(sites, message).details([cause.to_owned()]).advice([advice]).data("bytes", size).weight(size))
}
