//! Writes what is learnt about the process outside of any event. It is done at samples, and at exit.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use culeak_record::{Names, Note, Sample};
use culeak_report::recording;

use super::Session;
use crate::guest::heap;
use crate::ledger::{Unnamed, stream};
use crate::loader::{unhooked, unwatched};
use crate::measure;
use crate::stack::{CodeMap, Julia};

/// The Python package or Julia's search has set out to look for holders. That can be before the first session, and lasts through a fork.
pub static HAS_HOLDER_SEARCH: AtomicBool = AtomicBool::new(false);

impl Session {
    pub fn write_notes(&self, code_map: &CodeMap) -> io::Result<()> {
        self.tell_of_file_error();
        let mut notes = unhooked::notes(&code_map.modules);
        notes.extend(unwatched::called().into_iter().map(|function| Note::Unwatched { function }));
        notes.extend(code_map.python.iter().map(|python| python.note()));
        notes.extend(code_map.julia.iter().map(|julia| julia.note()));
        notes.extend(Julia::is_too_old(&code_map.modules).then_some(Note::UnknownJulia));
        if HAS_HOLDER_SEARCH.load(Relaxed) {
            notes.push(Note::HoldersSought);
        } else if self.settings.holders && code_map.python.is_some() {
            notes.push(Note::HoldersUnavailable);
        }
        if self.budgets.has_skipped_a_cost() {
            notes.push(Note::MeasuringSkipped);
        }
        if self.unproven_frees.load(Relaxed) > 0 && self.is_over.load(Relaxed) {
            notes.push(Note::UnprovenFrees);
        }
        notes.into_iter().try_for_each(|note| self.ledger.book.lock().note(note))
    }

    pub fn sample_host(&self, seconds: f64) {
        let Some(total_bytes) = measure::resident_host_bytes() else { return };
        let (header, pinned_bytes) = (self.ledger.header, self.ledger.accounts.held(None));
        let our_bytes = heap::bytes() + self.storage.contents.bytes();
        let unexplained_bytes = total_bytes.saturating_sub(pinned_bytes + our_bytes);
        stream::log(format_args!("host {unexplained_bytes}"));
        let _one_writer = self.ledger.book.lock();
        header.host_bytes.set(Some(total_bytes));
        header.host_samples.push(Sample { seconds, total_bytes, unexplained_bytes });
    }

    /// Gives the record the symbols that decide its new sites' findings, so that it reads the same without the program's
    /// files, even after a kill. They are looked up in batches, since each look-up is a pass over a symbol table.
    pub fn write_names(&self) -> io::Result<()> {
        let Unnamed { frames, paths } = std::mem::take(&mut self.ledger.book.lock().unnamed);
        if frames.is_empty() && paths.is_empty() {
            return Ok(());
        }
        let _plugs = culeak_record::plug_closed_streams();
        let environments = recording::environments_of(paths.iter().map(String::as_str));
        let mut names = Names { environments, ..Names::default() };
        for (module, frames) in frames {
            let symbols = recording::symbols_at(&module, &Vec::from_iter(frames.keys().copied()));
            names.symbols.extend(frames.values().zip(symbols).filter_map(|(frame, symbol)| Some((frame.0, symbol?))));
        }
        self.ledger.book.lock().writer.names(&names)
    }
}
