//! Makes one report of a run's records and of what was seen from outside them, and leaves the latter for later reports.

use std::path::PathBuf;

use culeak_record::add_notes;
use culeak_record::roll::{Event, Unrecorded};
use culeak_record::{Note, Process, State};
use culeak_report::{Launch, ProcessReport, Report, Settings, Suppressions, Usage};

use super::collect::{self, Collected, collect};
use super::descendants::Seen;
use super::endings::Endings;
use super::environment::Run;
use super::roll::{Heard, Roll};
use crate::after_exit::{self, Baseline};
use crate::known::Known;
use crate::read::Reading;
use crate::{complain, lost, unrecorded};

pub struct Evidence {
    pub launch: Launch,
    pub baseline: Baseline,
    pub seen: Seen,
}

pub fn gather(run: &Run, roll: &mut Roll, evidence: Evidence, settings: &Settings, hidden: &Suppressions) -> Report {
    let Evidence { mut launch, baseline, seen } = evidence;
    let survivors = after_exit::survivors(&collect(run, &[]).records);
    let Heard { signatures, mut endings, trouble } = roll.close();
    endings.add_own_child(&launch);
    let mut collected = collect(run, &signatures);
    seen.records.iter().for_each(|path| collected.adopt(path, &signatures));
    let Collected { mut records, mut lost, vanished } = collected;
    records.iter_mut().for_each(|record| collect::finish(record, run, &endings));

    let mut outside = seen.unrecorded;
    add_still_running(&mut outside, &records);
    outside.extend(crashes(&endings, &launch));

    let keeps_names = run.has_named_folder;
    let usage = if keeps_names || settings.json.is_some() { Usage::Any } else { Usage::Text };
    let paths: Vec<PathBuf> = records.into_iter().map(|record| record.path).collect();
    let (processes, errors) = Reading { settings, suppressions: hidden, usage, keeps_names }.processes(&paths);
    lost.extend(errors);
    if lost.is_empty() {
        lost.extend(trouble);
    }
    // Where a launcher starts one `culeak run` for each rank, `%r` tells their files apart.
    let rank = processes.first().and_then(|first| first.process.rank);
    launch.process.rank = rank.filter(|_| processes.iter().all(|one| one.process.rank == rank));
    let mut report = Report::new(processes);
    lost::add_to(&mut report, lost, hidden);
    unrecorded::add_to(&mut report, &outside, hidden);
    after_exit::judge_run(&mut report, &baseline, &survivors, hidden);

    let missing = vanished.into_iter().map(|reason| Note::RecordMissing { reason });
    keep_for_later(&Vec::from_iter(outside.into_iter().map(Note::Unrecorded).chain(missing)), &report, run);
    Report { launch: Some(launch), ..report }
}

/// A process need not be a descendant to have a record, as when a scheduler started it.
fn add_still_running(outside: &mut Vec<Unrecorded>, records: &[Known]) {
    for Known { process, .. } in records.iter().filter(|record| record.state == State::Running) {
        if !outside.iter().any(|one| one.pid == process.pid && one.event == Event::Outlived) {
            let (host, command) = (process.host.clone(), process.command.clone());
            outside.push(Unrecorded { host, pid: process.pid, event: Event::Outlived, command });
        }
    }
}

fn crashes(endings: &Endings, launch: &Launch) -> impl Iterator<Item = Unrecorded> {
    endings.faults().into_iter().map(|(pid, signal)| {
        let command = if pid == launch.process.pid { launch.process.command.clone() } else { Vec::new() };
        Unrecorded { host: Process::this_host(), pid, event: Event::Crashed { signal }, command }
    })
}

/// Any one of the folder's records will do, as long as it is whole and its process no longer writes to it.
fn keep_for_later(notes: &[Note], report: &Report, run: &Run) {
    if notes.is_empty() {
        return;
    }
    let is_fit = |one: &&ProcessReport| one.state.has_ended() && !one.notes.iter().any(Note::is_loss);
    let mut paths = report.processes.iter().filter(is_fit).filter_map(|one| one.record.as_ref());
    let Some(path) = paths.find(|path| path.starts_with(&run.folder)) else { return };
    if let Err(error) = add_notes(path, notes) {
        complain(&format!("cannot note in {} what the records lack: {error}", path.display()));
    }
}
