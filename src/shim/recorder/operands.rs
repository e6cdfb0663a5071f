//! Finds the addresses among what a launch, a copy or a graph's node was given.

use std::io;
use std::ops::Range;

use super::Recorder;
use crate::guest::readable::Window;
use crate::ledger::{Key, Space};
use crate::measure::{Arguments, MOST_ARGUMENT_BYTES};

const WORD: usize = size_of::<u64>();
/// Lower words are sizes and flags, and higher ones floats.
const DEVICE_ADDRESSES: Range<u64> = 1 << 32..1 << 56;
/// In a structure, a small `int` is often followed by padding that still holds the upper half of some address.
const LEAST_LOW_HALF: u32 = 1 << 16;
/// The keys in a launch's `extra` list.
const END: u64 = 0;
const BUFFER_POINTER: u64 = 1;
const BUFFER_SIZE: u64 = 2;
const MOST_EXTRA_PAIRS: usize = 8;
const LONGEST_TABLE: usize = 1 << 16;

/// Reads the program's memory, and none that is not there.
pub(super) struct Reader {
    /// Most arguments lie here, and need no question to the kernel.
    stack: Range<usize>,
    elsewhere: Window,
}

impl Recorder<'_> {
    /// For after the launch has succeeded.
    pub fn note_launch(&mut self, kernel: u64, arguments: Arguments) -> io::Result<()> {
        let mut addresses = std::mem::take(&mut self.local.addresses);
        addresses.clear();
        self.add_operands(kernel, arguments, &mut addresses)?;
        self.ledger.survivors.note_addresses(&addresses);
        self.local.addresses = addresses;
        Ok(())
    }

    /// For a structure or an array in which any word may be an address.
    pub fn note_words_at(&mut self, start: usize, bytes: usize) {
        let mut addresses = Vec::new();
        self.reader().add_addresses(start, bytes.min(LONGEST_TABLE * WORD), &mut addresses);
        self.ledger.survivors.note_addresses(&addresses);
    }

    /// What is copied to the device is a table of pointers if it begins with the address of something live.
    pub fn note_upload(&mut self, source: usize, bytes: usize) {
        let (ledger, mut reader) = (self.ledger, self.reader());
        let keys_at = |id: u64| ledger.segments.block_keys(id).chain([Key { space: Space::Address, id }]);
        let Some(first) = reader.word(source).filter(|word| bytes >= WORD && DEVICE_ADDRESSES.contains(word)) else {
            return;
        };
        if keys_at(first).any(|key| ledger.resources.find(key).is_some()) {
            let mut addresses = Vec::new();
            reader.add_addresses(source, bytes.min(LONGEST_TABLE * WORD), &mut addresses);
            ledger.survivors.note_table(addresses.iter().copied().flat_map(keys_at));
            ledger.survivors.note_addresses(&addresses);
        }
    }

    pub(super) fn add_operands(&mut self, kernel: u64, arguments: Arguments, found: &mut Vec<u64>) -> io::Result<()> {
        let mut reader = self.reader();
        if arguments.each == 0 {
            if let Some((buffer, bytes)) = reader.buffer_in(arguments.extra) {
                reader.add_addresses(buffer, bytes, found);
            }
            return Ok(());
        }
        let mut list = Reader { stack: reader.stack.clone(), elsewhere: Window::default() };
        for (index, &bytes) in
            self.argument_sizes(kernel)?.iter().enumerate().filter(|(_, bytes)| **bytes >= WORD as u64)
        {
            let Some(argument) = list.word(arguments.each.wrapping_add(index * WORD)) else { break };
            reader.add_addresses(argument as usize, bytes as usize, found);
        }
        Ok(())
    }

    fn reader(&self) -> Reader {
        Reader { stack: self.unwinder.callers_stack(), elsewhere: Window::default() }
    }
}

pub(super) fn addresses_among(words: &[u64]) -> impl Iterator<Item = u64> {
    words.iter().copied().filter(|word| DEVICE_ADDRESSES.contains(word))
}

impl Reader {
    fn add_addresses(&mut self, start: usize, bytes: usize, found: &mut Vec<u64>) {
        if !self.covers(start, bytes) {
            return;
        }
        for offset in (0..bytes / WORD).map(|index| index * WORD) {
            // SAFETY: all of these bytes can be read, and any are a valid integer.
            let word = unsafe { ((start + offset) as *const u64).read_unaligned() };
            if DEVICE_ADDRESSES.contains(&word) && (bytes == WORD || word as u32 >= LEAST_LOW_HALF) {
                found.push(word);
            }
        }
    }

    /// The buffer that a launch's `extra` names, and its size.
    fn buffer_in(&mut self, extra: usize) -> Option<(usize, usize)> {
        // The driver reads only the low half of the size, so programs get away with an `int` there.
        let size = self.value_in(extra, BUFFER_SIZE)?;
        let bytes = u64::from(self.read::<u32>(size)?).min(MOST_ARGUMENT_BYTES);
        Some((self.value_in(extra, BUFFER_POINTER)?, bytes as usize))
    }

    fn value_in(&mut self, extra: usize, wanted: u64) -> Option<usize> {
        for pair in (0..MOST_EXTRA_PAIRS).map(|pair| extra.wrapping_add(pair * 2 * WORD)) {
            match self.word(pair)? {
                END => break,
                key if key == wanted => return self.word(pair.wrapping_add(WORD)).map(|value| value as usize),
                _ => {}
            }
        }
        None
    }

    #[inline]
    fn word(&mut self, address: usize) -> Option<u64> {
        self.read(address)
    }

    #[inline]
    fn read<T: Copy + Into<u64>>(&mut self, address: usize) -> Option<T> {
        if !self.covers(address, size_of::<T>()) {
            return None;
        }
        // SAFETY: every byte can be read, and any bytes are a valid integer.
        Some(unsafe { (address as *const T).read_unaligned() })
    }

    /// Whether these bytes are in a frame of this thread's, or prove readable.
    #[inline]
    fn covers(&mut self, start: usize, bytes: usize) -> bool {
        self.stack.contains(&start) && self.stack.end - start >= bytes
            || start != 0 && self.elsewhere.covers(start, bytes)
    }
}
