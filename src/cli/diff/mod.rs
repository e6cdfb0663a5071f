//! `culeak diff`: the sites that changed between two records, or folders of them.

mod matching;
mod print;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use anyhow::Result;
use clap::{Args, ValueEnum};
use culeak_report::{Finding, Report, Rule, Settings, Severity, Suppressions, Usage};

use self::matching::Change;
use crate::flags::Flags;
use crate::read::Reading;
use crate::records;

const EXAMPLES: &str = "Examples:
  culeak snapshot 4242 -o before.culeak; sleep 600; culeak diff before.culeak 4242
  culeak diff --error-exitcode 1 --min-size 1MiB main-records/ branch-records/";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The earlier record, folder or pid
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The later one
    #[arg(value_name = "B")]
    after: PathBuf,
    /// The output's format
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

struct Difference<'a> {
    before: &'a Report,
    after: &'a Report,
    changes: Vec<Change<'a>>,
    suppressions: &'a Suppressions,
}

impl Difference<'_> {
    fn is_growth(&self, change: &Change<'_>) -> bool {
        change.is_rise() && !self.suppressions.hide(Rule::Growth, change.holding.process.stack(change.holding.site))
    }

    /// What either side's records lack, and so could not be compared.
    fn gaps(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.before.findings.iter().chain(&self.after.findings).map(|merged| &merged.finding);
        findings.filter(|finding| finding.rule == Rule::IncompleteRecord && finding.severity == Severity::Error)
    }

    fn growing(&self) -> usize {
        self.changes.iter().filter(|change| self.is_growth(change)).count()
    }
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (settings, suppressions) = arguments.flags.settings()?;
    // A site that has only just passed the size must not seem to have come from nothing.
    let unsized_settings = Settings { min_size: 0, ..settings.clone() };
    let reading =
        Reading { settings: &unsized_settings, suppressions: &suppressions, usage: Usage::Totals, keeps_names: false };
    let read = |path: &PathBuf| reading.report(&records::find(slice::from_ref(path), &settings)?);
    let (before, after) = (read(&arguments.before)?, read(&arguments.after)?);
    let mut changes = matching::changes(&before, &after);
    let all = changes.len();
    changes.retain(|Change { holding, before, after }| {
        !holding.site.kind.is_memory() || holding.site.peak.most(*before).most(*after).bytes >= settings.min_size
    });
    let too_small = (all - changes.len()) as u64;
    let difference = Difference { before: &before, after: &after, changes, suppressions: &suppressions };
    let mut out = BufWriter::new(io::stdout().lock());
    let printed = match arguments.format {
        Format::Text => print::text(&difference, too_small, settings.top, &mut out),
        Format::Json => print::json(&difference, &mut out),
    };
    match printed.and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    let for_growth = settings.status_for(Rule::Growth).filter(|_| difference.growing() > 0);
    let status = for_growth.or(settings.status_for(Rule::IncompleteRecord).filter(|_| difference.gaps().count() > 0));
    Ok(ExitCode::from(status.unwrap_or(0) as u8))
}
