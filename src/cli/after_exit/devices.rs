//! Device memory that is in use, and that NVML lists under no process.

use std::collections::HashMap;
use std::ffi::OsStr;

use culeak_record::Identity;
use culeak_report::words::{MIB, bytes, sum};
use culeak_report::{DeviceReport, Finding, Report, Rule};
use nvml_wrapper::enums::device::UsedGpuMemory;
use nvml_wrapper::{Device, Nvml};

const LEAST: u64 = 64 * MIB;
/// The kernel gives the first pid namespace this number.
const HOST_PID_NAMESPACE: u64 = 0xEFFF_FFFC;

pub struct Usage {
    pub uuid: String,
    /// Nothing uses the device, not even a program that a container hides.
    pub is_idle: bool,
    ownerless_bytes: Option<u64>,
}

/// Empty without NVML. It is shut down again, so that this process keeps no device open during a run.
pub fn measure() -> Vec<Usage> {
    let Ok(nvml) = Nvml::builder().lib_path(OsStr::new("libnvidia-ml.so.1")).init() else { return Vec::new() };
    (0..nvml.device_count().unwrap_or(0)).filter_map(|index| usage(&nvml.device_by_index(index).ok()?)).collect()
}

fn usage(device: &Device<'_>) -> Option<Usage> {
    let listed = || -> Option<HashMap<u32, u64>> {
        let drawing = device.running_graphics_processes().unwrap_or_default();
        let all = device.running_compute_processes().ok()?.into_iter().chain(drawing);
        all.map(|one| if let UsedGpuMemory::Used(bytes) = one.used_gpu_memory { Some((one.pid, bytes)) } else { None })
            .collect()
    };
    // A process that allocates between the two questions would seem to have lost the difference.
    let (before, used, after) = (listed(), device.memory_info().ok()?.used, listed());
    let steady = after.filter(|after| before.as_ref() == Some(after));
    let ownerless_bytes = steady.map(|listed| used.saturating_sub(sum(listed.into_values())));
    Some(Usage { uuid: device.uuid().ok()?, is_idle: used < LEAST, ownerless_bytes })
}

pub fn loss(before: &Usage, after: &Usage, report: &Report) -> Option<Finding> {
    let all = report.processes.iter().flat_map(|process| &process.devices);
    let uses: Vec<&DeviceReport> = all.filter(|device| device.info.uuid.as_ref() == Some(&after.uuid)).collect();
    let ordinal = uses.first()?.info.ordinal;
    let at_end = |device: &&DeviceReport| device.books.driver_bytes.unwrap_or(device.books.tracked_bytes);
    let most = sum(uses.iter().map(|device| at_end(device).max(device.peak_bytes)));
    let lost =
        after.ownerless_bytes?.checked_sub(before.ownerless_bytes?).filter(|lost| (LEAST..=most).contains(lost))?;
    // In a container NVML may leave out other programs, so there the amount must be one that ours held at its end.
    let mut amounts = uses.iter().map(at_end).chain([sum(uses.iter().map(at_end))]);
    let sees_all = Identity::of_this_process().pid_namespace == HOST_PID_NAMESPACE;
    let is_ours = sees_all || amounts.any(|amount| amount.abs_diff(lost) <= amount / 50);
    let message = format!("{} on GPU {ordinal} did not come back after the run ended", bytes(lost));
    let finding = Finding::new(Rule::MemoryAfterExit, &[], message)
        .details([format!("it is in use on {}, and the driver lists no process that has it", after.uuid)])
        .advice([
            "look for a process that still has the device open, with fuser -v /dev/nvidia*",
            "if there is none, set CULEAK_RESET_AT_EXIT=1, or update the driver",
        ]);
    is_ours.then(|| finding.data("bytes", lost).data("device", ordinal).weight(lost))
}
