//! Finds the allocations that a launch was given, among the words of its arguments.
//!
//! Any word that is the first address of something live counts, so a view into the middle of a tensor is not seen.

use std::io;

use crate::guest::readable::Window;
use crate::intercept::{Handle, Ptr};
use crate::ledger::{Key, Space};
use crate::measure::MOST_ARGUMENT_BYTES;
use crate::recorder::{InHook, Recorder};

/// Allocations and pools' blocks start at multiples of this.
const ALIGNMENT: u64 = 256;
/// The keys in a launch's `extra` list.
const END: usize = 0;
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;
const MOST_EXTRA_PAIRS: usize = 8;

/// A launch has one or the other.
#[derive(Clone, Copy)]
pub struct Arguments {
    /// A pointer to each argument.
    pub each: Ptr<Ptr<u64>>,
    /// Keys and values in turn, which name one buffer that holds them all.
    pub extra: Ptr<Ptr<u64>>,
}

/// For after the launch has succeeded.
#[cold]
pub fn note(in_hook: InHook, kernel: Handle, arguments: Arguments, launches: u64) {
    in_hook.record_without_sampling(|recorder| {
        let words = arguments.words(kernel, recorder)?;
        let addresses =
            words.into_iter().filter(|word| (1 << 32..1 << 56).contains(word) && word.is_multiple_of(ALIGNMENT));
        let keys = addresses.flat_map(|address| {
            recorder.ledger.segments.block_keys(address).chain([Key { space: Space::Address, id: address }])
        });
        recorder.ledger.operands.note(keys, launches)
    });
}

impl Arguments {
    fn words(self, kernel: Handle, recorder: &mut Recorder) -> io::Result<Vec<u64>> {
        let (mut words, window) = (Vec::new(), &mut Window::default());
        if self.each.address() == 0 {
            if let Some((buffer, bytes)) = self.buffer(window) {
                words.extend(words_of(buffer, bytes, window));
            }
            return Ok(words);
        }
        for (index, &bytes) in recorder.argument_sizes(kernel)?.iter().enumerate() {
            let Some(argument) = self.each.at(index, window) else { break };
            words.extend(words_of(argument, bytes, window));
        }
        Ok(words)
    }

    /// The buffer that `extra` names, and its size.
    fn buffer(self, window: &mut Window) -> Option<(Ptr<u64>, u64)> {
        // The driver reads only the low half of the size, so programs get away with an `int` there.
        let bytes = self.extra_value(BUFFER_SIZE, window)?.cast::<u32>().at(0, window)?;
        Some((self.extra_value(BUFFER_POINTER, window)?, u64::from(bytes).min(MOST_ARGUMENT_BYTES)))
    }

    fn extra_value(self, wanted: usize, window: &mut Window) -> Option<Ptr<u64>> {
        for pair in 0..MOST_EXTRA_PAIRS {
            match self.extra.at(2 * pair, window)?.address() {
                END => break,
                key if key == wanted => return self.extra.at(2 * pair + 1, window),
                _ => {}
            }
        }
        None
    }
}

fn words_of(start: Ptr<u64>, bytes: u64, window: &mut Window) -> impl Iterator<Item = u64> {
    (0..bytes as usize / 8).map_while(move |word| start.at(word, window))
}
