//! Calls that allocate nothing by name, yet took much device memory.

use culeak_record::Kind;

use super::{Finding, Scope};
use crate::Site;
use crate::words::{MIB, bytes, on_devices};

const MUCH: u64 = 256 * MIB;

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    scope.places(|site| site.kind == Kind::Cost).iter().filter_map(|sites| finding(scope, sites)).collect()
}

fn finding(scope: &Scope<'_>, sites: &[&Site]) -> Option<Finding> {
    let size = Some(scope.tally(sites).peak.bytes).filter(|&size| size >= MUCH)?;
    let api = &sites[0].api;
    let (cause, advice) = if api.contains("Launch") {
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
