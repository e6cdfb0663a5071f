//! `culeak run`: runs a process tree under the library, then reports on all of it.

mod collect;
mod descendants;
mod endings;
mod environment;
mod gather;
mod preload;
mod roll;
pub mod signals;
mod watchable;
mod witness;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Instant, SystemTime};

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use culeak_record::{Process, State, secrets};
use culeak_report::words::command;
use culeak_report::{Finding, Launch, Report, Rule, Settings};

use self::descendants::Descendants;
use self::environment::Run;
use self::gather::{Evidence, gather};
use self::roll::Roll;
use self::signals::Supervisor;
use self::watchable::Obstacle;
use crate::after_exit::Baseline;
use crate::flags::{Flags, this_process};
use crate::{complain, heap};

/// As a shell has them.
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

const EXAMPLES: &str = "Examples:
  culeak run -- python train.py
  culeak run --holders -- python train.py
  culeak run --dir records -- torchrun --nproc-per-node 8 train.py
  culeak run --error-exitcode 1 --json leaks.json -- ctest";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (settings, suppressions) = environment::settings(&arguments.flags)?;
    let run = Run::new(&settings)?;
    let words: Vec<String> = arguments.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let shown_command = secrets::mask_command(&words);
    let program = &arguments.command[0];
    let obstacle = watchable::obstacle(program);
    obstacle.iter().for_each(|obstacle| complain(&obstacle.to_string()));
    let mut command = Command::new(program);
    command.args(&arguments.command[1..]);
    run.prepare(&mut command, &arguments.flags, &settings);
    let mut library = None;
    if !obstacle.as_ref().is_some_and(Obstacle::forbids_preloading) {
        library = Some(preload::add_to(&mut command)?);
        environment::reach_python(&mut command)?;
    }

    let supervisor = Supervisor::new()?;
    let mut roll =
        Roll::open(&run.own_name, &run.folder).with_context(|| environment::cannot_keep_records(&run.folder))?;
    let baseline = Baseline::take();
    let descendants = Descendants::of(&mut command, &run.name, library.as_deref()).context("cannot start a thread")?;
    let (started_at, started) = (SystemTime::UNIX_EPOCH.elapsed()?.as_nanos() as u64, Instant::now());
    let child = match supervisor.start(&mut command) {
        Ok(child) => child,
        Err(error) => {
            complain(&format!("cannot run {}: {error}", shown_command[0]));
            return Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN }));
        }
    };
    descendants.begin_at(child.pid());
    let process = Process { pid: child.pid(), command: shown_command, started_at, ..this_process() };
    let state = supervisor.wait(child)?;
    let launch = Launch { process, state, seconds: started.elapsed().as_secs_f64() };

    heap::set_status_when_out_of_memory(status_if_unchecked(state, &settings));
    let evidence = Evidence { launch, baseline, seen: descendants.finish() };
    let mut report = gather(&run, &mut roll, evidence, &settings, &suppressions);
    drop(roll);
    if report.processes.is_empty()
        && report.lost_records == 0
        && !suppressions.hide(Rule::NothingRecorded, [].into_iter())
    {
        report.add(nothing_recorded(&report, &run.folder, obstacle), Vec::new());
    }
    let named_after = report.launch.as_ref().map_or_else(this_process, |launch| launch.process.clone());
    // The program's status matters more than a report that nobody can read.
    let _ = io::stderr().write_all(culeak_report::deliver(&report, &settings, &named_after).as_bytes());
    Ok(match state {
        State::Exited(0) => crate::exit_code(&report, &settings),
        state => signals::end_as(state),
    })
}

fn status_if_unchecked(state: State, settings: &Settings) -> u8 {
    match state {
        State::Exited(0) => settings.status_for(Rule::IncompleteRecord).unwrap_or(0) as u8,
        State::Exited(status) => status as u8,
        State::Killed(Some(signal)) => 128 + signal as u8,
        _ => 1,
    }
}

fn nothing_recorded(report: &Report, folder: &Path, obstacle: Option<Obstacle>) -> Finding {
    let name = report.launch.as_ref().map_or(String::new(), |launch| command(&launch.process));
    let advice = match &obstacle {
        Some(obstacle) => vec![obstacle.remedy()],
        None => vec![
            "check that it ran on a GPU, and that no launcher cleared its environment, as sudo, ssh and docker do"
                .to_owned(),
            format!("for processes on other hosts, give --dir a folder that they share, not {}", folder.display()),
        ],
    };
    let what = if report.has_unrecorded_processes { "left a record" } else { "was seen to use CUDA" };
    Finding::new(Rule::NothingRecorded, &[], format!("no process of `{name}` {what}, so nothing was checked"))
        .details(obstacle.map(|obstacle| obstacle.to_string()))
        .advice(advice)
}
