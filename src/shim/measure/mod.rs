//! What the driver and the host say that the process uses, to set beside what has been tracked.

mod budget;
mod device;
mod driver;
pub mod log;

pub use self::budget::{Budgets, Purpose};
pub use self::device::{Device, Devices, Tracked};
pub use self::driver::{
    AllocationNode, Arguments, DEINITIALIZED, Driver, GraphNode, KernelNode, Location, MOST_ARGUMENT_BYTES,
};

pub fn resident_host_bytes() -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * crate::guest::page_bytes() as u64)
}
