//! `culeak snapshot`: copies a record as it is now, with the names and lines that make the copy stand alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use culeak_record::FrozenRecord;
use culeak_report::Reporter;

use crate::flags::Flags;
use crate::records;
use crate::replace::replace;

/// As the record itself: it holds a command line.
const MODE: u32 = 0o600;

const EXAMPLES: &str = "Examples:
  culeak snapshot 4242 -o before.culeak
  culeak snapshot records/ -o monday/";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A process, a record, or a folder of records
    #[arg(value_name = "PID|PATH")]
    source: PathBuf,
    /// The copy. For several records, a folder: one that exists, or a name that ends with /
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(Arguments { source, output, flags }: &Arguments) -> Result<ExitCode> {
    let (settings, suppressions) = flags.settings()?;
    let records = records::find(std::slice::from_ref(source), &settings)?;
    let mut reporter = Reporter::new(&settings, &suppressions);
    let is_folder = output.is_dir() || output.as_os_str().as_encoded_bytes().ends_with(b"/");
    ensure!(
        is_folder || records.len() == 1,
        "{} has {} records: name one from `culeak list`, or copy all into a folder with -o FOLDER/",
        source.display(),
        records.len()
    );
    for record in &records {
        let copy = if is_folder { output.join(record.file_name().unwrap_or_default()) } else { output.clone() };
        let is_same = fs::canonicalize(&copy).is_ok_and(|copy| fs::canonicalize(record).is_ok_and(|path| path == copy));
        ensure!(!is_same, "{} is the record itself: give -o another name", copy.display());
        let frozen = freeze(record, &mut reporter).with_context(|| format!("cannot read {}", record.display()))?;
        replace(&copy, MODE, |out| frozen.write_to(out))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn freeze(record: &Path, reporter: &mut Reporter<'_>) -> Result<FrozenRecord> {
    let mut frozen = FrozenRecord::read(record)?;
    frozen.add_names(&reporter.names_for(&frozen.snapshot()?))?;
    Ok(frozen)
}
