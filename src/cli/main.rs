//! The `culeak` command: a file for each subcommand.

mod after_exit;
mod completions;
mod demo;
mod diff;
mod embedded;
mod flags;
mod formats;
mod heap;
mod julia;
mod known;
mod lib_path;
mod list;
mod lost;
mod nvml;
mod pid;
mod read;
mod records;
mod replace;
mod report;
mod run;
mod snapshot;
mod top;
mod unrecorded;
mod unwatched;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use culeak_report::{Report, Settings};

use flags::Flags;

/// The status for whatever keeps a command from doing its job. clap uses it too.
const TROUBLE: u8 = 2;

const EXAMPLES: &str = "Examples:
  culeak demo
  culeak run -- python train.py
  LD_PRELOAD=$(culeak lib) python train.py
  culeak report --min-size 1MiB";

/// Finds the lines of a CUDA program that leak GPU memory
#[derive(Parser)]
#[command(name = "culeak", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a leaking example under the library, on the real driver or else a simulated one
    #[command(after_help = "Examples:\n  culeak demo\n  culeak demo --frames all")]
    Demo(Flags),
    /// Run a program and all that it starts under the library, then print one report
    Run(run::Arguments),
    /// Report on the records of running or ended processes
    Report(report::Arguments),
    /// List the known records, newest first
    List(list::Arguments),
    /// Watch a running process's sites
    Top(top::Arguments),
    /// Copy a running process's record as it is now
    Snapshot(snapshot::Arguments),
    /// Show the sites that changed between two records
    Diff(diff::Arguments),
    /// Print a shell's script for completing commands and flags
    Completions(completions::Arguments),
    /// Print the path of a libshim.so that is ready to preload
    #[command(after_help = "Example:\n  LD_PRELOAD=$(culeak lib) python train.py")]
    Lib,
    /// Print the Julia file that gives a test suite `no_leaks() do … end`
    #[command(after_help = "Example:\n  culeak julia > test/culeak.jl")]
    Julia,
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Demo(flags) => flags.settings().and_then(|_| demo::run(flags.vars)),
        Command::Run(arguments) => run::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::List(arguments) => list::run(&arguments),
        Command::Top(arguments) => top::run(&arguments),
        Command::Snapshot(arguments) => snapshot::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments, Cli::command()),
        Command::Julia => julia::run(),
        Command::Lib => lib_path::run(),
    };
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        format!("{error:#}").lines().for_each(complain);
        ExitCode::from(TROUBLE)
    })
}

fn exit_code(report: &Report, settings: &Settings) -> ExitCode {
    report.exit_code(settings).map_or(ExitCode::SUCCESS, |status| ExitCode::from(status as u8))
}

fn complain(line: &str) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "culeak: {}", culeak_report::inert(line));
}
