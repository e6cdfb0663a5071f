//! Reads entries that an earlier or a later release wrote, and counts what it had to pass over.

use std::cell::Cell;

use serde::de::DeserializeOwned;

use super::entries::Entry;
use crate::Note;
use crate::layout::{Word, Words};

#[derive(Default)]
pub struct Lenient {
    /// Copies of the entries that lacked fields, with zeros in their place.
    lengthened: boxcar::Vec<Box<[Word]>>,
    entries: Cell<u64>,
    fields: Cell<u64>,
    sites: Cell<u64>,
}

impl Lenient {
    /// Fields that the entry lacks are zero, and those that `T` lacks are passed over.
    pub fn fields<'a, T: Words>(&'a self, entry: &Entry<'a>) -> Option<&'a T> {
        if entry.fields.len() >= T::LENGTH {
            self.fields.update(|count| count + u64::from(entry.fields.len() > T::LENGTH));
            return T::view(entry.fields);
        }
        let values = entry.fields.iter().map(Word::get).chain(std::iter::repeat(0));
        T::view(&self.lengthened[self.lengthened.push(values.take(T::LENGTH).map(Word::new).collect())])
    }

    pub fn json<T: DeserializeOwned>(&self, entry: &Entry) -> Option<T> {
        let (tail, mut has_unknown_field) = (entry.tail(), false);
        let value =
            serde_ignored::deserialize(&mut serde_json::Deserializer::from_slice(&tail), |_| has_unknown_field = true);
        self.fields.update(|count| count + u64::from(has_unknown_field));
        value.ok()
    }

    pub fn skip_entry(&self) {
        self.entries.update(|count| count + 1);
    }

    pub fn skip_site(&self) {
        self.sites.update(|count| count + 1);
    }

    pub fn note(&self) -> Option<Note> {
        let (entries, fields, sites) = (self.entries.get(), self.fields.get(), self.sites.get());
        (entries + fields + sites > 0).then_some(Note::Skipped { entries, fields, sites })
    }
}
