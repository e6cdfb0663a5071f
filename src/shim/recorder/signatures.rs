//! The sizes of a kernel's arguments, which the driver tells one at a time until it refuses an index.

use std::io;

use culeak_record::Note;

use super::Recorder;
use crate::guest::on_own_stack;
use crate::ledger::Map;
use crate::measure::Driver;

/// A JIT makes kernels without end.
const MOST_KERNELS: usize = 1 << 12;
const MOST_ARGUMENTS: usize = 256;

#[derive(Default)]
pub(super) struct Signatures {
    known: Map<u64, Vec<u64>>,
    /// The contexts' generation and the unloads for which those hold. After either, a handle may be another kernel's.
    valid_for: (u64, u64),
    /// A launch takes a function or a kernel, and a program mostly keeps to one of them.
    latest_is_function: bool,
}

impl Recorder<'_> {
    /// Empty where the driver cannot be asked, which the record then says.
    pub fn argument_sizes(&mut self, kernel: u64) -> io::Result<&[u64]> {
        let (signatures, driver) = (&mut self.local.signatures, &self.local.driver);
        if let Some(reason) = driver.obstacle_to_arguments() {
            on_own_stack(|| self.ledger.book.lock().note(Note::ArgumentsUnread { reason: reason.into() }))?;
            return Ok(&[]);
        }
        let now = (self.ledger.contexts.generation(), self.ledger.contexts.unloads());
        if std::mem::replace(&mut signatures.valid_for, now) != now || signatures.known.len() == MOST_KERNELS {
            signatures.known.clear();
        }
        let Signatures { known, latest_is_function, .. } = signatures;
        Ok(known.entry(kernel).or_insert_with(|| on_own_stack(|| ask(driver, kernel, latest_is_function))))
    }
}

fn ask(driver: &Driver, kernel: u64, is_function: &mut bool) -> Vec<u64> {
    let sizes = |is_function| -> Vec<u64> {
        (0..MOST_ARGUMENTS).map_while(|index| driver.argument_bytes(kernel, is_function, index)).collect()
    };
    let found = sizes(*is_function);
    if !found.is_empty() {
        return found;
    }
    *is_function = !*is_function;
    sizes(*is_function)
}
