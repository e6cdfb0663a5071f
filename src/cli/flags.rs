//! Every setting as a flag.

use std::env;
use std::ffi::OsString;

use anyhow::{Result, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use culeak_record::Process;
use culeak_report::settings::{DECLARATIONS, Declaration};
use culeak_report::{Complaint, Settings, Suppressions};

pub struct Flags {
    /// The flags that were given, as the variables that they stand for.
    pub vars: Vec<(OsString, OsString)>,
}

impl Flags {
    /// Those of the environment, overridden by the flags. Unlike the library, a command stops at a bad one.
    pub fn settings(&self) -> Result<(Settings, Suppressions)> {
        let (settings, complaints) = Settings::from_vars(env::vars_os().chain(self.vars.iter().cloned()));
        let (suppressions, more) = Suppressions::load(&settings, &this_process());
        let lines: Vec<String> = complaints.iter().chain(&more).map(Complaint::to_string).collect();
        ensure!(lines.is_empty(), lines.join("\n"));
        Ok((settings, suppressions))
    }

    pub fn has(&self, variable: &str) -> bool {
        self.vars.iter().any(|(name, _)| name == variable)
    }
}

/// For expanding file names. Every file counts as older than it, so a file that the user names is replaced.
pub fn this_process() -> Process {
    Process { pid: std::process::id(), host: Process::this_host(), started_at: u64::MAX, ..Process::default() }
}

fn argument(declaration: &'static Declaration) -> Arg {
    let checked =
        OsStringValueParser::new().try_map(|value| match declaration.apply(&mut Settings::default(), &value) {
            Ok(()) => Ok(value),
            Err(accepted) => Err(format!("expected {accepted}")),
        });
    let argument = Arg::new(declaration.variable())
        .long(declaration.flag())
        .value_name(declaration.value_name)
        .value_parser(checked)
        .allow_negative_numbers(true)
        .overrides_with(declaration.variable())
        .help_heading("Settings")
        .help(format!("{} [{}; default: {}]", declaration.help, declaration.variable(), declaration.default));
    if declaration.is_switch() {
        argument.num_args(0..=1).require_equals(true).default_missing_value("1")
    } else {
        argument
    }
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        command.args(DECLARATIONS.iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given =
            |variable: String| Some((OsString::from(&variable), matches.get_one::<OsString>(&variable)?.clone()));
        Ok(Self { vars: DECLARATIONS.iter().map(Declaration::variable).filter_map(given).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| self.vars.extend(flags.vars))
    }
}
