//! `culeak completions`: prints a script that completes commands and flags in a shell.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Args, Command};
use clap_complete::Shell;

const EXAMPLES: &str = "Examples:
  source <(culeak completions bash)
  culeak completions zsh > ~/.zfunc/_culeak
  culeak completions fish > ~/.config/fish/completions/culeak.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut command: Command) -> anyhow::Result<ExitCode> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "culeak", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
