//! `culeak report`: reports on records, or on folders of them.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use culeak_report::{Presentation, output};

use crate::flags::{Flags, this_process};
use crate::formats::Format;
use crate::read::{Detail, Reading};
use crate::records;

const EXAMPLES: &str = "Examples:
  culeak report
  culeak report --kinds block,device --min-size 1MiB records/
  culeak report --format html -o leak.html
  culeak report --format json -o leaks.json 4242.culeak";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Records, or folders of them [default: the latest run]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The report's format
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// Write the report to this file rather than to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (mut settings, suppressions) = arguments.flags.settings()?;
    // As variables, these two say where a watched program writes, and its files are not this command's to replace.
    settings.report.take_if(|_| !arguments.flags.has("CULEAK_REPORT"));
    settings.json.take_if(|_| !arguments.flags.has("CULEAK_JSON"));
    let is_text = arguments.format == Format::Text;
    let detail = if is_text && settings.json.is_none() { Detail::Text } else { Detail::Full };
    let reading = Reading { settings: &settings, suppressions: &suppressions, detail };
    let report = reading.report(&records::find(&arguments.paths, &settings)?)?;
    io::stderr().write_all(culeak_report::deliver(&report, &settings, &this_process()).as_bytes())?;
    match arguments.output.as_ref().filter(|path| *path != "-") {
        Some(path) => {
            let presentation = Presentation::new(&settings, false);
            output::write_file(path, &this_process(), |out| arguments.format.write(&report, &presentation, out))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        None if is_text && arguments.flags.has("CULEAK_REPORT") => {}
        None => arguments.format.print(&report, &settings).context("cannot write to stdout")?,
    }
    Ok(crate::exit_code(&report, &settings))
}
