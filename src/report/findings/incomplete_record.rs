//! Part of a run that was not checked, because its record lacks it.

use culeak_record::Note;

use super::{Finding, Scope};
use crate::Rule;

const MORE_ROOM: &str = "make room on the disk, or give CULEAK_DIR another folder, and run it again";

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    if !scope.filter.admits_without_site(scope.rule) {
        return Vec::new();
    }
    scope.snapshot.notes.iter().filter_map(finding).collect()
}

fn finding(note: &Note) -> Option<Finding> {
    let (cause, what, reason, advice) = match note {
        Note::Fault { reason } => (
            "stopped",
            "recording stopped early",
            reason,
            "if memory was short, raise the limit (ulimit -v) or lower CULEAK_DEPTH, and run it again",
        ),
        Note::FileIncomplete { reason } => ("not_written", "the record's file could not grow", reason, MORE_ROOM),
        Note::Damaged { reason } => {
            ("damaged", "the record is cut or damaged", reason, "if this is a copy, copy the record again")
        }
        _ => return None,
    };
    let message = format!("{what}, so part of the run was not checked");
    let finding = Finding::new(Rule::IncompleteRecord, &[], message).details([reason.clone()]).advice([advice]);
    Some(Finding { subject: cause.to_owned(), ..finding.data("cause", cause) })
}
