//! The formats of `culeak report`. Those that the library does not write are here, so that it need not carry them.

mod folded;
mod html;
mod perfetto;
mod places;
mod pprof;
mod prometheus;

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use clap::ValueEnum;
use culeak_report::{Presentation, Report, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The findings and the peak, for a terminal
    Text,
    /// Everything, for scripts
    Json,
    /// One page with charts, for a browser
    Html,
    /// A gzipped heap profile, for go tool pprof
    Pprof,
    /// Memory over time, for Perfetto's trace viewer
    Perfetto,
    /// A line for each stack, for flamegraph.pl
    Folded,
    /// Metrics, for node_exporter's textfile collector
    Prometheus,
}

impl Format {
    pub fn write(self, report: &Report, presentation: &Presentation, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text => culeak_report::Format::Text.write(report, presentation, out),
            Self::Json => culeak_report::Format::Json.write(report, presentation, out),
            Self::Html => html::write(report, presentation, out),
            Self::Pprof => pprof::write(report, out),
            Self::Perfetto => perfetto::write(report, presentation, out),
            Self::Folded => folded::write(report, out),
            Self::Prometheus => prometheus::write(report, presentation, out),
        }
    }

    /// A reader that has had enough changes nothing, so `culeak report | head` keeps the findings' status.
    pub fn print(self, report: &Report, settings: &Settings) -> io::Result<()> {
        if matches!(self, Self::Html | Self::Pprof | Self::Perfetto) && io::stdout().is_terminal() {
            return Err(io::Error::other("a terminal cannot show this format: add -o FILE"));
        }
        let presentation = Presentation::new(settings, AutoStream::choice(&io::stdout()) != ColorChoice::Never);
        let mut out = BufWriter::new(io::stdout().lock());
        match self.write(report, &presentation, &mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        }
    }
}
