//! Part of a run that was not checked, because its record lacks it, or its process never came to it.

use std::cmp::Reverse;

use culeak_record::{Note, State};

use super::{Finding, Scope, leak};
use crate::words::{bytes, counted, sum};
use crate::{Rule, Severity};

const MORE_ROOM: &str = "make room on the disk, or give CULEAK_DIR another folder, and run it again";

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    if !scope.filter.admits_without_site(scope.rule) {
        return Vec::new();
    }
    let losses = scope.snapshot.notes.iter().filter_map(loss);
    losses.chain(crash(scope).or_else(|| cut_short(scope))).collect()
}

fn crash(scope: &Scope<'_>) -> Option<Finding> {
    let signal = scope.snapshot.state.fault()?;
    let message = format!("the process died of {signal}, so the rest of its work was not checked");
    let finding = Finding::new(Rule::IncompleteRecord, &[], message)
        .advice(["mend the crash, and run it again"])
        .data("cause", "crashed");
    Some(Finding { severity: Severity::Warning, subject: signal.to_owned(), ..finding })
}

/// What would be a `leak` after an exit. The program might yet have freed it, so it is neither that nor clean.
fn cut_short(scope: &Scope<'_>) -> Option<Finding> {
    let State::Killed(signal) = scope.snapshot.state else { return None };
    if !scope.is_native || !scope.saw_every_call() {
        return None;
    }
    let mut sites = scope.candidates(leak::is_leaked);
    sites.sort_by_key(|site| Reverse(site.live.bytes));
    let first = sites.first()?;
    let (count, size) = (sum(sites.iter().map(|site| site.live.count)), sum(sites.iter().map(|site| site.live.bytes)));
    let noun = if sites.iter().all(|site| site.kind == first.kind) { first.noun() } else { "object" };
    let (ending, advice) = match signal {
        Some(signal) => (format!("signal {signal} ended the process"), "have the program stop in good order, and exit"),
        None => ("the process ended abruptly, or called exec".to_owned(), "free memory before an exec, or let it exit"),
    };
    let was = if count == 1 { "was" } else { "were" };
    let message = format!("{} with {} {was} still live when {ending}", counted(count, noun), bytes(size));
    let at_first_place = sites.iter().copied().filter(|site| leak::is_beside(site, first));
    let finding = scope
        .finding(&Vec::from_iter(at_first_place), message)
        .details(scope.largest_places(&sites, |site| site.live.bytes))
        .details(["only an exit shows what a program never frees, so this was not judged".to_owned()])
        .advice([advice])
        .data("cause", "cut_short")
        .data("bytes", size)
        .data("count", count)
        .weight(size);
    Some(Finding { severity: Severity::Warning, ..finding })
}

fn loss(note: &Note) -> Option<Finding> {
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
