//! What a report says of the recording itself.

use std::collections::BTreeSet;

use culeak_record::Note;

use super::ranks;
use crate::tally::group_by;
use crate::words::{base_name, counted, number, shorten};
use crate::{Report, Rule};

const SUPPRESSIONS_NAMED: usize = 3;
const BINARIES_NAMED: usize = 8;

/// Each note of any process once, but for those that a finding has told already.
pub fn of_run(report: &Report) -> BTreeSet<String> {
    let has_told_of_loss = report.findings.iter().any(|merged| merged.finding.rule == Rule::IncompleteRecord);
    let notes = report.processes.iter().flat_map(|process| &process.notes);
    let (mut lines, mut binaries) = (BTreeSet::new(), Vec::new());
    for note in notes.filter(|note| !(has_told_of_loss && note.is_loss())) {
        match note {
            Note::MissingBinaries { paths } => binaries.extend(paths),
            other => lines.extend(describe(other)),
        }
    }
    let binaries: Vec<String> = group_by(binaries, |path| *path).iter().map(|same| same[0].clone()).collect();
    lines.extend((!binaries.is_empty()).then(|| missing_binaries(&binaries)));
    lines.extend(unmatched_suppressions(report));
    lines.extend(ranks::one_that_stands_out(report));
    lines
}

fn missing_binaries(paths: &[String]) -> String {
    let names: Vec<&str> = paths.iter().take(BINARIES_NAMED).map(|path| base_name(path)).collect();
    let more = if paths.len() > BINARIES_NAMED {
        format!(" and {} more", paths.len() - BINARIES_NAMED)
    } else {
        String::new()
    };
    format!(
        "lines may be missing, because these files are not here as they were when the program ran: {}{more}; \
         `culeak snapshot` on the program's host makes a copy that needs none of them",
        names.join(", ")
    )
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
        // These are of other processes, and become findings of the run.
        Note::Unrecorded(_) | Note::RecordMissing { .. } => return None,
        Note::UnknownPython { version } => {
            format!("the frames of Python {version} cannot be read, so stacks are native only")
        }
        Note::UnknownJulia => {
            "this Julia's frames or its collector cannot be read, so lines may be missing; culeak needs 1.10 or later".to_owned()
        }
        Note::Unwatched { function } => format!("calls of {function} were not recorded"),
        Note::Unhooked { framework, consequence } => {
            format!("this {framework} lacks a function that culeak hooks, so {consequence}")
        }
        Note::ArgumentsUnread { reason } => {
            format!("kernels' arguments were not read, since {reason}; so memory in use cannot be told from forgotten memory")
        }
        Note::UnprovenFrees => {
            "a destructor called the CUDA runtime after the driver had shut down, and some memory counts as freed without proof; \
             free it before main returns, or do not strip the program"
                .to_owned()
        }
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
        Note::Skipped { entries, fields, sites } => {
            let parts = [(entries, "entry", "entries"), (fields, "field", "fields"), (sites, "site", "sites")];
            let parts = parts.iter().filter(|(count, ..)| **count > 0);
            let parts: Vec<String> = parts.map(|(count, one, many)| format!("{} {}", number(**count), if **count == 1 { one } else { many })).collect();
            format!("a newer culeak wrote the record; this one passed over what it does not know: {}", parts.join(", "))
        }
        Note::MissingBinaries { paths } => missing_binaries(paths),
        Note::MeasuringSkipped => {
            "the driver's answers used up their share of the time, so some modules, graphs, streams or launches count as 0 B"
                .to_owned()
        }
        Note::ResetAtExit { contexts } => {
            format!("CULEAK_RESET_AT_EXIT destroyed {}", counted((*contexts).into(), "context"))
        }
        Note::HoldersUnavailable => {
            "no holders were sought: that needs Julia 1.10 to 1.12, or `culeak run`, its PYTHONPATH, and CPython 3.9 or later \
             without -E, -I or -S"
                .to_owned()
        }
    })
}
