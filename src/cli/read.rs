//! From record files to a report, on several threads.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{iter, panic, thread};

use anyhow::{Result, ensure};
use culeak_record::Note;
use culeak_report::{ProcessReport, Report, Reporter, Settings, Suppressions, Usage};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::{after_exit, complain, lost, unrecorded};

/// Each thread reads the symbols for itself, which takes memory and pays only over several records.
const MOST_THREADS: usize = 8;
const RECORDS_PER_THREAD: usize = 16;
const QUIET_TIME: Duration = Duration::from_millis(300);

pub struct Reading<'a> {
    pub settings: &'a Settings,
    pub suppressions: &'a Suppressions,
    pub usage: Usage,
    /// The records of ended processes gain what was looked up, so that they stand alone.
    pub keeps_names: bool,
}

impl Reading<'_> {
    /// One damaged record among many gets a finding, and does not cost the report on the rest.
    pub fn report(&self, paths: &[PathBuf]) -> Result<Report> {
        let (processes, errors) = self.processes(paths);
        ensure!(!processes.is_empty() || errors.is_empty(), errors.join("\n"));
        errors.iter().for_each(|line| complain(line));
        let mut report = Report::new(processes);
        lost::add_to(&mut report, errors, self.suppressions);
        unrecorded::add_to(&mut report, &[], self.suppressions);
        after_exit::judge_records(&mut report, self.suppressions);
        Ok(report)
    }

    /// By rank and then by age, and a line for each record that could not be read.
    pub fn processes(&self, paths: &[PathBuf]) -> (Vec<ProcessReport>, Vec<String>) {
        let (next, bar) = (AtomicUsize::new(0), progress_bar(paths.len()));
        let work = || self.read_some(iter::from_fn(|| paths.get(next.fetch_add(1, Relaxed))), &bar);
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = paths.len().div_ceil(RECORDS_PER_THREAD).min(cores).min(MOST_THREADS);
        let outcomes = thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect();
            let own = work();
            let others =
                helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|why| panic::resume_unwind(why)));
            others.chain([own]).flatten().collect::<Vec<_>>()
        });
        bar.finish_and_clear();
        let (mut processes, mut errors) = (Vec::new(), Vec::new());
        for outcome in outcomes {
            outcome.map_or_else(|error| errors.push(error), |process| processes.push(process));
        }
        processes.sort_by_cached_key(|one| (one.process.rank, one.process.started_at, one.record.clone()));
        errors.sort();
        (processes, errors)
    }

    fn read_some<'a>(
        &self,
        paths: impl Iterator<Item = &'a PathBuf>,
        bar: &ProgressBar,
    ) -> Vec<Result<ProcessReport, String>> {
        let mut reporter = Reporter::only_for(self.usage, self.settings, self.suppressions);
        let open = if self.usage == Usage::Totals { culeak_record::open_totals } else { culeak_record::open };
        let read = |path: &PathBuf| {
            bar.inc(1);
            if bar.elapsed() > QUIET_TIME && bar.is_hidden() && bar.length() > Some(1) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            let snapshot = open(path).map_err(|why| format!("cannot read {}: {why}", path.display()))?;
            let is_finished = snapshot.state.has_ended() && !snapshot.notes.iter().any(Note::is_loss);
            if self.keeps_names
                && is_finished
                && let Err(error) = culeak_record::add_names(path, &reporter.names_for(&snapshot))
            {
                complain(&format!("cannot add names and lines to {}: {error}", path.display()));
            }
            Ok(reporter.report(snapshot, Some(path)))
        };
        paths.map(read).collect()
    }
}

fn progress_bar(records: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("reading records {bar:30} {human_pos} of {human_len}, {eta} left");
    ProgressBar::with_draw_target(Some(records as u64), ProgressDrawTarget::hidden())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
