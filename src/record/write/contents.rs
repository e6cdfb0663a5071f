//! A record as its own process reads it. That takes no lock, so it works whatever has become of the writer's.

use std::io::{self, Write};

use crate::layout::{Header, WORD, Word, Words};
use crate::{ReadError, Snapshot, State};

pub struct Contents {
    pub header: &'static Header,
    pub(super) chunks: boxcar::Vec<&'static [Word]>,
}

impl Contents {
    /// The memory that the entries take.
    pub fn bytes(&self) -> u64 {
        self.header.length.get() * WORD as u64
    }

    /// The record as it is now, with whatever the file could not take.
    pub fn snapshot(&self) -> Result<Snapshot, ReadError> {
        let mut copy = Vec::with_capacity(self.header.length.get() as usize);
        copy.extend(self.words().map(Word::new));
        crate::read::parse_words(&copy, State::Running)
    }

    pub fn holds(&self, address: usize) -> bool {
        self.chunks.iter().any(|(_, chunk)| chunk.as_ptr_range().contains(&(address as *const Word)))
    }

    /// Puts plain memory in the place of a file that has been cut. It is safe in a signal handler.
    pub fn replace_with_zeros(&self) -> io::Result<()> {
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED);
        for (_, chunk) in &self.chunks {
            // SAFETY: a chunk is whole pages of ours that hold only atomic words, for which any value will do.
            let place =
                unsafe { libc::mmap(chunk.as_ptr().cast_mut().cast(), size_of_val(*chunk), access, flags, -1, 0) };
            if place == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    }

    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        self.words().try_for_each(|word| out.write_all(&word.to_le_bytes()))
    }

    /// The header and the entries that are whole by now. Counters may go on changing meanwhile.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        let length = self.header.length.acquire();
        let mut all = self.chunks.iter().flat_map(|(_, chunk)| chunk.iter().map(Word::get)).take(length as usize);
        let start: Vec<Word> = all.by_ref().take(Header::LENGTH).map(Word::new).collect();
        if let Some(header) = Header::view(&start) {
            header.length.set(length);
            // These two are about the file.
            header.incomplete.set(0);
            header.locked.set(0);
        }
        start.into_iter().map(|word| word.get()).chain(all)
    }
}
