//! Steps through a record's entries.

use crate::layout::{ENTRY_LIMIT, Tag, WORD, Word, bytes_of};

pub struct Entry<'a> {
    pub tag: Tag,
    pub words: &'a [Word],
    bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Flaw {
    #[strum(to_string = "the file ends inside an entry")]
    Cut,
    #[strum(to_string = "an entry makes no sense")]
    Nonsense,
    #[strum(to_string = "its later entries are missing")]
    Missing,
}

/// Ends at the first zero word. It does not move past a flaw.
pub struct Entries<'a> {
    words: &'a [Word],
    position: usize,
}

impl Entry<'_> {
    /// The bytes that follow the first `skipped` words.
    pub fn tail(&self, skipped: usize) -> Vec<u8> {
        let mut bytes = bytes_of(self.words.get(skipped..).unwrap_or_default());
        bytes.truncate(self.bytes.saturating_sub(skipped * WORD));
        bytes
    }

    pub fn text(&self, skipped: usize) -> String {
        String::from_utf8_lossy(&self.tail(skipped)).into_owned()
    }

    pub fn json<T: serde::de::DeserializeOwned>(&self, skipped: usize) -> Option<T> {
        serde_json::from_slice(&self.tail(skipped)).ok()
    }
}

impl<'a> Entries<'a> {
    pub fn new(words: &'a [Word]) -> Self {
        Self { words, position: 0 }
    }

    pub fn words_passed(&self) -> usize {
        self.position
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Result<Entry<'a>, Flaw>;

    fn next(&mut self) -> Option<Self::Item> {
        let (first, rest) = self.words[self.position..].split_first().filter(|(first, _)| first.get() != 0)?;
        let bytes = (first.get() >> 8) as usize;
        let Some(tag) = Tag::from_repr(first.get() as u8).filter(|_| bytes <= ENTRY_LIMIT) else {
            return Some(Err(Flaw::Nonsense));
        };
        let Some(words) = rest.get(..bytes.div_ceil(WORD)) else { return Some(Err(Flaw::Cut)) };
        self.position += 1 + words.len();
        Some(Ok(Entry { tag, words, bytes }))
    }
}
