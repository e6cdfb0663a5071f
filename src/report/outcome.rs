//! The one word for a whole run. "Clean" is a claim about all of it, so anything that was not checked takes that away.

use culeak_record::{Kind, Note, State};
use strum::Display;

use crate::settings::FailOn;
use crate::words::{MIB, bytes, counted, sum, times};
use crate::{ProcessReport, Report, Rule, RunFinding, Settings, Severity, Site};

/// A program that tries a size, or collects its garbage and tries again, fails less often than this.
const RECURRING_FAILURES: u64 = 5;
/// Less than this could not be seen into in nearly every run: the driver's rounding, and a library's tables.
const MUCH_MEMORY: u64 = 1024 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Errors,
    Unsure,
    Clean,
}

impl Report {
    pub fn outcome(&self) -> Outcome {
        if self.count(Severity::Error) > 0 {
            Outcome::Errors
        } else if self.doubts().is_empty() {
            Outcome::Clean
        } else {
            Outcome::Unsure
        }
    }

    /// The outcome as a sentence.
    pub fn conclusion(&self) -> String {
        let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
        match self.outcome() {
            Outcome::Errors if warnings == 0 => format!("{}.", counted(errors, "error")),
            Outcome::Errors => format!("{}, {}.", counted(errors, "error"), counted(warnings, "warning")),
            Outcome::Unsure if self.processes.is_empty() => "Nothing was checked.".to_owned(),
            Outcome::Unsure => format!("No errors, but {}.", self.doubts().join(", and ")),
            Outcome::Clean => "No leaks found.".to_owned(),
        }
    }

    /// The status that the settings ask for in place of 0, if a finding or the outcome calls for it.
    pub fn exit_code(&self, settings: &Settings) -> Option<i32> {
        let fails = |merged: &RunFinding| {
            settings.fail_on.iter().any(|on| on.matches(merged.finding.rule, merged.finding.severity))
        };
        let is_too_unsure = settings.fail_on.contains(&FailOn::Unsure) && self.outcome() != Outcome::Clean;
        settings.error_exitcode.filter(|_| is_too_unsure || self.findings.iter().any(fails))
    }

    fn count(&self, severity: Severity) -> u64 {
        self.findings.iter().filter(|merged| merged.finding.severity == severity).count() as u64
    }

    /// What keeps a run without errors from being called clean.
    fn doubts(&self) -> Vec<String> {
        let over_processes = |figure: fn(&ProcessReport) -> u64| sum(self.processes.iter().map(figure));
        let has_note = |is_meant: fn(&Note) -> bool| self.processes.iter().flat_map(|one| &one.notes).any(is_meant);
        let (warnings, failures) = (self.count(Severity::Warning), over_processes(recurring_failures));
        let (in_pools, unexplained) = (over_processes(bytes_in_closed_pools), over_processes(unexplained_bytes));
        let crashed = over_processes(|one| one.state.fault().is_some().into());
        // A kill that nobody saw cannot be told from a crash.
        let vanished = over_processes(|one| matches!(one.state, State::Killed(None) | State::Unknown).into());
        let has_gaps = self.processes.is_empty()
            || self.lost_records > 0
            || self.has_unrecorded_processes
            || has_note(|note| {
                note.is_loss()
                    || matches!(
                        note,
                        Note::OnlyACopy
                            | Note::Unwatched { .. }
                            | Note::UnprovenFrees
                            | Note::SiteLimit { .. }
                            | Note::Skipped { sites: 1.., .. }
                    )
            });
        let doubts = [
            (warnings > 0, counted(warnings, "warning")),
            (crashed > 0, format!("{} crashed", counted(crashed, "process"))),
            (vanished > 0, format!("the end of {} was not seen", counted(vanished, "process"))),
            (failures > 0, format!("calls failed for lack of memory {}", times(failures))),
            (in_pools > 0, format!("{} in a pool could not be checked", bytes(in_pools))),
            (unexplained > 0, format!("{} could not be traced to any call", bytes(unexplained))),
            (has_gaps, "part of the run could not be checked".to_owned()),
        ];
        doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words).collect()
    }
}

fn recurring_failures(process: &ProcessReport) -> u64 {
    let findings = process.findings.iter().filter(|finding| finding.rule == Rule::OutOfMemory && !finding.is_aside());
    // A pool that is refused a segment empties its cache and goes on. If it cannot, its own request fails too.
    let of_requests = findings.filter(|finding| !process.site(finding.sites[0]).is_some_and(Site::is_visible_segment));
    let counts = of_requests.filter_map(|finding| finding.data.get("failures")?.as_u64());
    Some(sum(counts)).filter(|&count| count >= RECURRING_FAILURES).unwrap_or(0)
}

/// 0 unless it is much, or most of the process's memory.
fn bytes_in_closed_pools(process: &ProcessReport) -> u64 {
    let memory = process.sites.iter().filter(|site| site.kind.is_memory() && !site.is_visible_segment());
    let at_peak =
        |is_meant: fn(&&Site) -> bool| sum(memory.clone().filter(is_meant).map(|site| site.at_device_peak.bytes));
    let closed = at_peak(|site| site.closed_pool.is_some());
    let is_most = at_peak(|site| site.closed_pool.is_some() && site.kind != Kind::Pinned) > at_peak(|_| true) / 2;
    if closed >= MUCH_MEMORY || is_most { closed } else { 0 }
}

/// 0 unless it is much.
fn unexplained_bytes(process: &ProcessReport) -> u64 {
    sum(process.devices.iter().filter_map(|device| device.unexplained_bytes()).filter(|&bytes| bytes >= MUCH_MEMORY))
}
