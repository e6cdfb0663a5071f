//! What a report says of the recording itself.

use std::collections::BTreeSet;

use culeak_record::Note;

use crate::words::{counted, number, shorten};
use crate::{Report, Rule};

const SUPPRESSIONS_NAMED: usize = 3;

/// Each note of any process once, but for those that a finding has told already.
pub fn of_run(report: &Report) -> BTreeSet<String> {
    let has_told_of_loss = report.findings.iter().any(|merged| merged.finding.rule == Rule::IncompleteRecord);
    let notes = report.processes.iter().flat_map(|process| &process.notes);
    let untold = notes.filter(|note| !(has_told_of_loss && note.is_loss()));
    untold.filter_map(describe).chain(unmatched_suppressions(report)).collect()
}

fn unmatched_suppressions(report: &Report) -> Option<String> {
    let unmatched = report.unmatched_suppressions();
    let named =
        unmatched.iter().take(SUPPRESSIONS_NAMED).map(|one| format!("{} (line {})", shorten(&one.text, 80), one.line));
    let more = if unmatched.len() > SUPPRESSIONS_NAMED { ", …" } else { "" };
    let names = named.collect::<Vec<_>>().join(", ");
    (!unmatched.is_empty())
        .then(|| format!("{} matched nothing: {names}{more}", counted(unmatched.len() as u64, "suppression")))
}

/// `None` for a note that limits nothing.
pub fn describe(note: &Note) -> Option<String> {
    Some(match note {
        Note::Python { .. } | Note::Julia { .. } | Note::HoldersSought | Note::OwnerlessAtEnd { .. } => return None,
        Note::UnknownPython { version } => {
            format!("the frames of Python {version} cannot be read, so stacks are native only")
        }
        Note::Unwatched { function } => format!("the program obtained {function}, whose calls are not recorded"),
        Note::SiteLimit { limit } => {
            format!("stacks past the first {} were counted together, without frames", number(*limit))
        }
        Note::FileIncomplete { reason } => format!("the record file lacks the later sites: {reason}"),
        Note::Fault { reason } => format!("recording stopped early: {reason}"),
        Note::Damaged { reason } => format!("the record is damaged, and was read as far as it made sense: {reason}"),
        Note::OnlyACopy => format!(
            "the record is a copy, made while its process ran, and may lack the last {} s or more; \
             on that process's host it is read whole",
            culeak_record::copies::INTERVAL.as_secs()
        ),
        Note::MeasuringSkipped => {
            "the driver's answers used up their share of the time, so some modules, graphs, streams or launches count as 0 B"
                .to_owned()
        }
        Note::ResetAtExit { contexts } => {
            format!("CULEAK_RESET_AT_EXIT destroyed {}", counted((*contexts).into(), "context"))
        }
        Note::HoldersUnavailable => {
            "no holders were sought: that needs `culeak run`, its PYTHONPATH, and CPython 3.9 or later without -E, -I or -S"
                .to_owned()
        }
    })
}
