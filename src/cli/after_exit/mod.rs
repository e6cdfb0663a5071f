//! `memory_after_exit`: memory that did not come back when a program ended. No one record can show it.

mod devices;
mod successive;
mod survivors;

use std::thread;
use std::time::Duration;

use culeak_record::unaccounted_host_bytes;
use culeak_report::words::{MIB, bytes, sum};
use culeak_report::{Finding, Report, Rule, Suppressions};

use self::devices::Usage;
pub use self::survivors::{Survivor, survivors};

/// One pair of readings cannot tell less from the kernel's own comings and goings.
const LEAST_ON_HOST: u64 = 256 * MIB;
/// What a driver may keep on the host for a process, beside what is resident in it.
const DRIVER_SHARE: u64 = 64 * MIB;
/// A driver takes its time over a large context, so a loss must outlast this many pauses.
const LOOKS: usize = 15;
const PAUSE: Duration = Duration::from_millis(200);

/// The machine before a run.
pub struct Baseline {
    host_bytes: Option<u64>,
    devices: Vec<Usage>,
}

impl Baseline {
    pub fn take() -> Self {
        // NVML may itself take host memory, so it goes first.
        let devices = devices::measure();
        Self { host_bytes: unaccounted_host_bytes(), devices }
    }

    /// Those that are still there after every look.
    fn lasting_losses(&self, report: &Report) -> Vec<Finding> {
        let mut looks = vec![Self::take()];
        loop {
            let losses = self.losses(&looks, report);
            if losses.is_empty() || looks.len() == LOOKS {
                return losses;
            }
            thread::sleep(PAUSE);
            looks.push(Self::take());
        }
    }

    fn losses(&self, looks: &[Self], report: &Report) -> Vec<Finding> {
        let Some(now) = looks.last() else { return Vec::new() };
        let is_disturbed = |device: &Usage| {
            let seen: Vec<&Usage> =
                looks.iter().flat_map(|look| &look.devices).filter(|one| one.uuid == device.uuid).collect();
            seen.windows(2).any(|pair| pair[1].has_more_ownerless_than(pair[0]))
        };
        let on_devices = now.devices.iter().filter(|device| !is_disturbed(device)).filter_map(|after| {
            devices::loss(self.devices.iter().find(|before| before.uuid == after.uuid)?, after, report)
        });
        on_devices.chain(self.host_loss(now, report)).collect()
    }

    fn host_loss(&self, now: &Self, report: &Report) -> Option<Finding> {
        let lost = now.host_bytes?.checked_sub(self.host_bytes?)?;
        let most = sum(report.processes.iter().map(|one| one.host_bytes.unwrap_or(0).saturating_add(DRIVER_SHARE)));
        // What the driver holds for other programs is as unaccounted as what it has lost.
        let had_company = self.devices.iter().chain(&now.devices).any(|device| !device.is_idle);
        ((LEAST_ON_HOST..=most).contains(&lost) && !had_company).then(|| {
            lost_on_host(format!("{} of host memory did not come back after the run ended", bytes(lost)), lost)
        })
    }
}

/// What `culeak run` can see, having been there before and after.
pub fn judge_run(report: &mut Report, before: &Baseline, left: &[Survivor], hidden: &Suppressions) {
    if report.processes.is_empty() || hidden.hide(Rule::MemoryAfterExit, [].into_iter()) {
        return;
    }
    let has_successive_losses = judge_records(report, hidden);
    if let Some((finding, processes)) = survivors::finding(left, report) {
        return report.add(finding, processes);
    }
    let mut losses = before.lasting_losses(report);
    losses.retain(|loss| !(has_successive_losses && loss.data["device"].is_null()));
    losses.into_iter().for_each(|loss| report.add(loss, Vec::new()));
}

/// What the records of successive processes show. Returns whether that is anything.
pub fn judge_records(report: &mut Report, hidden: &Suppressions) -> bool {
    let is_wanted = !hidden.hide(Rule::MemoryAfterExit, [].into_iter());
    let findings = if is_wanted { successive::find(&report.processes) } else { Vec::new() };
    findings.into_iter().map(|finding| report.add(finding, Vec::new())).count() > 0
}

fn lost_on_host(message: String, lost: u64) -> Finding {
    Finding::new(Rule::MemoryAfterExit, &[], message)
        .details(["no process, file cache or kernel table accounts for it, which points at a driver".to_owned()])
        .advice(["set CULEAK_RESET_AT_EXIT=1 to destroy each process's contexts before it exits, or update the driver"])
        .data("bytes", lost)
        .data("device", None::<u32>)
        .weight(lost)
}
