//! `incomplete_record` for whole records: those that should be part of a report, and are missing or cannot be read.

use culeak_record::Note;
use culeak_report::words::counted;
use culeak_report::{Finding, Report, Rule, Suppressions};

const MOST_NAMED: usize = 8;

/// `lost` has a line for each record, with the cause. Those that `culeak run` has noted in the records are added.
pub fn add_to(report: &mut Report, mut lost: Vec<String>, suppressions: &Suppressions) {
    for note in report.processes.iter().flat_map(|process| &process.notes) {
        if let Note::RecordMissing { reason } = note
            && !lost.contains(reason)
        {
            lost.push(reason.clone());
        }
    }
    report.lost_records = lost.len();
    if lost.is_empty() || suppressions.hide(Rule::IncompleteRecord, [].into_iter()) {
        return;
    }
    let (count, all) = (lost.len(), lost.len() + report.processes.len());
    let (is, its_process) = if count == 1 { ("is", "its process was") } else { ("are", "their processes were") };
    let message = format!(
        "{count} of {} {is} missing or unreadable, so {its_process} not checked",
        counted(all as u64, "record")
    );
    if count > MOST_NAMED {
        lost.splice(MOST_NAMED.., [format!("and {} more", count - MOST_NAMED)]);
    }
    let finding = Finding::new(Rule::IncompleteRecord, &[], message)
        .details(lost)
        .advice(["keep records on a disk with room, in a folder that nothing cleans during the run: --dir names it"])
        .data("cause", "missing")
        .data("missing_records", count)
        .data("records", all);
    report.add(finding, Vec::new());
}
