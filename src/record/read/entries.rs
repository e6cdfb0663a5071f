//! Steps through a record's entries.

use crate::layout::{Head, Word, bytes_of};

pub struct Entry<'a> {
    pub head: Head,
    pub fields: &'a [Word],
    tail: &'a [Word],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Flaw {
    #[strum(to_string = "the file ends inside an entry")]
    Cut,
    #[strum(to_string = "an entry makes no sense")]
    Nonsense,
    #[strum(to_string = "its later entries are missing")]
    Missing,
    #[strum(to_string = "its journal of the latest blocks makes no sense")]
    Journal,
}

/// Ends at the first zero word. It does not move past a flaw.
pub struct Entries<'a> {
    words: &'a [Word],
    version: u64,
    position: usize,
}

impl Entry<'_> {
    pub fn tail(&self) -> Vec<u8> {
        let mut bytes = bytes_of(self.tail);
        bytes.truncate(self.head.tail_bytes);
        bytes
    }

    /// A tail of 32-bit numbers.
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        (0..self.head.tail_bytes / 4).map(|index| (self.tail[index / 2].get() >> (32 * (index % 2))) as u32)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.tail()).into_owned()
    }
}

impl<'a> Entries<'a> {
    pub fn new(words: &'a [Word], version: u64) -> Self {
        Self { words, version, position: 0 }
    }

    pub fn words_passed(&self) -> usize {
        self.position
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Result<Entry<'a>, Flaw>;

    fn next(&mut self) -> Option<Self::Item> {
        let (first, rest) = self.words[self.position..].split_first().filter(|(first, _)| first.get() != 0)?;
        let Some(head) = Head::decode(first.get(), self.version) else { return Some(Err(Flaw::Nonsense)) };
        let Some(words) = rest.get(..head.words()) else { return Some(Err(Flaw::Cut)) };
        self.position += 1 + words.len();
        let (fields, tail) = words.split_at(head.fields);
        Some(Ok(Entry { head, fields, tail }))
    }
}
