//! `culeak top`: a live view of one process at a time.

mod screen;
mod view;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use culeak_report::{ProcessReport, Reporter};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers};

use self::view::{Order, View};
use crate::flags::Flags;
use crate::run::signals::set::SignalSet;
use crate::{known, records, report};

const LONGEST_WAIT_FOR_A_KEY: Duration = Duration::from_millis(200);
const PAGE: isize = 10;

const EXAMPLES: &str = "Examples:
  culeak top
  culeak top 4242
  culeak top --min-size 1MiB records/";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A process, a record, or a folder of records [default: the latest run]
    #[arg(value_name = "PID|PATH")]
    source: Option<PathBuf>,
    /// How often to read the record again
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = report::period)]
    every: Duration,
    #[command(flatten)]
    flags: Flags,
}

struct Records<'a> {
    paths: Vec<PathBuf>,
    current: usize,
    /// It keeps the symbols from one reading to the next.
    reporter: Reporter<'a>,
}

impl Records<'_> {
    fn read(&mut self) -> Result<ProcessReport> {
        let path = &self.paths[self.current];
        let snapshot = culeak_record::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(self.reporter.report(snapshot, Some(path)))
    }
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (settings, suppressions) = arguments.flags.settings()?;
    let found = records::find(arguments.source.as_slice(), &settings)?;
    let mut known = known::peek_all(found.clone());
    known.sort_by_key(|record| (record.state != culeak_record::State::Running, record.process.rank));
    // If none can be read, reading the first says why.
    let paths = if known.is_empty() { found } else { known.into_iter().map(|record| record.path).collect() };
    let mut records = Records { paths, current: 0, reporter: Reporter::new(&settings, &suppressions) };
    let view = View::new(records.read()?);
    ensure!(io::stdout().is_terminal(), "top needs a terminal: without one, use `culeak report`");
    // Waited for like keys, so that the terminal is always put back.
    let endings = SignalSet::of([libc::SIGTERM, libc::SIGINT, libc::SIGQUIT]);
    endings.block()?;
    let mut terminal = ratatui::try_init().context("cannot take over the terminal")?;
    let outcome = watch(&mut terminal, &mut records, view, arguments.every, &endings);
    ratatui::restore();
    outcome.map(|()| ExitCode::SUCCESS)
}

fn watch(
    terminal: &mut DefaultTerminal,
    records: &mut Records<'_>,
    mut view: View,
    period: Duration,
    endings: &SignalSet,
) -> Result<()> {
    let mut read_at = Instant::now();
    while endings.take().is_none() {
        terminal.draw(|frame| screen::draw(frame, &view, (records.current, records.paths.len())))?;
        let wait = period.saturating_sub(read_at.elapsed()).min(LONGEST_WAIT_FOR_A_KEY);
        let (shown, key) =
            (records.current, if event::poll(wait)? { event::read()?.as_key_press_event() } else { None });
        if key.is_some_and(|key| !obey(key, &mut view, records)) {
            break;
        }
        if records.current != shown || read_at.elapsed() >= period {
            view.update(records.read());
            read_at = Instant::now();
        }
    }
    Ok(())
}

/// Returns whether to go on.
fn obey(key: KeyEvent, view: &mut View, records: &mut Records<'_>) -> bool {
    let count = records.paths.len();
    match key.code {
        KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return false,
        KeyCode::Char('q') => return false,
        KeyCode::Esc => view.stack_offset = None,
        KeyCode::Enter => view.stack_offset = view.stack_offset.xor(Some(0)),
        KeyCode::Up | KeyCode::Char('k') => view.step(-1),
        KeyCode::Down | KeyCode::Char('j') => view.step(1),
        KeyCode::PageUp => view.step(-PAGE),
        KeyCode::PageDown => view.step(PAGE),
        KeyCode::Home => view.step(isize::MIN),
        KeyCode::End => view.step(isize::MAX),
        KeyCode::Tab => records.current = (records.current + 1) % count,
        KeyCode::BackTab => records.current = (records.current + count - 1) % count,
        KeyCode::Char('s') => view.sort(view.order.next()),
        KeyCode::Char(letter) => Order::from_key(letter).into_iter().for_each(|order| view.sort(order)),
        _ => {}
    }
    true
}
