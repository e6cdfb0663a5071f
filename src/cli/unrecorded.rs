//! `incomplete_record` for the processes of a run that did something which no record holds.

use std::collections::BTreeSet;

use culeak_record::roll::{Event, Unrecorded};
use culeak_record::{Note, Process, State, secrets};
use culeak_report::words::{bytes, command, counted, sum};
use culeak_report::{Finding, Report, Rule, Severity, Suppressions, group_by};

const MOST_NAMED: usize = 8;
const PASS_IT_ON: &str = "pass LD_PRELOAD and the CULEAK_ variables on, as env={**os.environ, …} does";
const AS_ITS_USER: &str = "for another user's process, start `culeak run` as that user";
const WAIT_FOR_IT: &str = "have the command wait for it or end it, or keep it in the foreground";

/// Each makes one finding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Case {
    UsedGpu,
    LoadedDriver,
    Hidden,
    OutlivedOnGpu,
    Outlived,
    Crashed,
}

/// Adds those that `culeak run` has just seen, and those that it has noted in the records before.
pub fn add_to(report: &mut Report, seen: &[Unrecorded], suppressions: &Suppressions) {
    let mut all: BTreeSet<&Unrecorded> = seen.iter().collect();
    for note in report.processes.iter().flat_map(|process| &process.notes) {
        if let Note::Unrecorded(one) = note {
            all.insert(one);
        }
    }
    let cases: Vec<(Case, &Unrecorded)> = all.into_iter().filter_map(|one| Some((case(one, report)?, one))).collect();
    let findings: Vec<Finding> = group_by(cases, |(case, _)| *case).iter().map(|same| finding(same)).collect();
    report.has_unrecorded_processes = !findings.is_empty();
    if !suppressions.hide(Rule::IncompleteRecord, [].into_iter()) {
        findings.into_iter().for_each(|finding| report.add(finding, Vec::new()));
    }
}

/// `None` if the process has a record that tells the rest.
fn case(one: &Unrecorded, report: &Report) -> Option<Case> {
    let own = report.processes.iter().filter(|other| other.process.pid == one.pid && other.process.host == one.host);
    let states: Vec<State> = own.map(|process| process.state).collect();
    match one.event {
        Event::UsedGpu { was_hidden: true, .. } if !states.is_empty() => None,
        // A process that has a record can go on, by `exec`, as a program without the library.
        Event::UsedGpu { .. } => Some(Case::UsedGpu),
        Event::LoadedDriver => Some(Case::LoadedDriver),
        Event::Hidden => states.is_empty().then_some(Case::Hidden),
        Event::Outlived if states.is_empty() => Some(Case::Outlived),
        Event::Outlived => states.iter().any(|state| !state.has_ended()).then_some(Case::OutlivedOnGpu),
        Event::Crashed { signal } => (!states.contains(&State::Killed(Some(signal)))).then_some(Case::Crashed),
    }
}

fn finding(same: &[(Case, &Unrecorded)]) -> Finding {
    let (was, it) = if same.len() == 1 { ("was", "it") } else { ("were", "they") };
    let (cause, severity, what, advice): (_, _, _, &[&str]) = match same[0].0 {
        Case::UsedGpu => (
            "unwatched",
            Severity::Error,
            format!("used the GPU without the library, so {it} {was} not checked"),
            &[PASS_IT_ON, AS_ITS_USER],
        ),
        Case::LoadedDriver => (
            "unwatched",
            Severity::Warning,
            "loaded the CUDA driver without the library, and may have used the GPU unchecked".to_owned(),
            &[PASS_IT_ON, AS_ITS_USER],
        ),
        Case::Hidden => (
            "unwatched",
            Severity::Warning,
            "could not be looked into through /proc, and may have used the GPU unchecked".to_owned(),
            &[AS_ITS_USER],
        ),
        Case::OutlivedOnGpu => (
            "outlived",
            Severity::Error,
            format!("used CUDA and {was} still running when the run ended, so the rest was not checked"),
            &[WAIT_FOR_IT, "once it has ended, `culeak report` reads all that it did"],
        ),
        Case::Outlived => (
            "outlived",
            Severity::Warning,
            format!("{was} still running when the run ended, and may use the GPU unchecked"),
            &[WAIT_FOR_IT],
        ),
        Case::Crashed => (
            "crashed",
            Severity::Warning,
            "died of a fault, so whatever was to follow was not checked".to_owned(),
            &["mend the crash, and run it again"],
        ),
    };
    let processes: Vec<&Unrecorded> = same.iter().map(|(_, one)| *one).collect();
    let message = format!("{} {what}", counted(processes.len() as u64, "process"));
    let more = processes.len().saturating_sub(MOST_NAMED);
    let held: Vec<u64> = processes.iter().filter_map(|one| held_bytes(one)).collect();
    let mut finding = Finding::new(Rule::IncompleteRecord, &[], message)
        .details(processes.iter().take(MOST_NAMED).map(|one| line(one)))
        .details((more > 0).then(|| format!("and {more} more")))
        .advice(advice.iter().copied())
        .data("cause", cause)
        .data("pids", Vec::from_iter(processes.iter().map(|one| one.pid)))
        .data("bytes", (!held.is_empty()).then(|| sum(held)));
    finding.severity = severity;
    finding
}

fn held_bytes(one: &Unrecorded) -> Option<u64> {
    if let Event::UsedGpu { bytes, .. } = one.event { bytes } else { None }
}

fn line(one: &Unrecorded) -> String {
    let process = Process { command: secrets::mask_command(&one.command), ..Process::default() };
    let name = format!("{} (pid {})", command(&process), one.pid);
    match one.event {
        Event::UsedGpu { bytes: Some(held), .. } => format!("{name} was seen to hold {}", bytes(held)),
        Event::Crashed { signal } => {
            format!("{name} died of {}", State::Killed(Some(signal)).fault().unwrap_or("a fault"))
        }
        _ => name,
    }
}
