//! What others than its writer may do to a record: copy it, add names and notes to it, and say how its process ended.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::layout::{Head, Header, ProcessWords, Tag, VERSION, WORD, Word, Words, bytes_of};
use crate::read::entries::{Entries, Entry};
use crate::read::file::{Part, load};
use crate::read::{parse_words, read_file};
use crate::write::encode;
use crate::{Names, Note, ReadError, Snapshot, State, secrets};

/// A record in memory that will always read as it does now, whatever becomes of its process.
pub struct FrozenRecord {
    words: Vec<Word>,
}

impl FrozenRecord {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let loaded = read_file(path, Part::Whole)?;
        let header = Header::view(&loaded.words).ok_or(ReadError::NoProcess)?;
        match loaded.state {
            _ if header.ending().is_some() => {}
            State::Running | State::Unknown => header.mark_as_copy(),
            ended => header.finish(ended, header.seconds.get()),
        }
        Ok(Self { words: loaded.words })
    }

    pub fn snapshot(&self) -> Result<Snapshot, ReadError> {
        // Parsing brings the counters up to date in place.
        parse_words(&Vec::from_iter(self.words.iter().map(|word| Word::new(word.get()))), State::Unknown)
    }

    /// Brings the record to today's format and today's masking, if it was older. A damaged one gains nothing, loses what
    /// follows the damage, and still says that it is damaged.
    pub fn add_names(&mut self, names: &Names) -> Result<(), ReadError> {
        let held = self.snapshot()?;
        let is_whole = !held.notes.iter().any(|note| matches!(note, Note::Damaged { .. }));
        let mut added = if is_whole { names.clone() } else { Names::default() };
        added.extend(Names { sources: held.names.sources, ..Names::default() });

        let mut body = self.masked_entries()?;
        body.extend(entries_of(&added)?);
        self.words.truncate(Header::LENGTH);
        self.words.extend(body.as_chunks().0.iter().map(|&word| Word::new(u64::from_le_bytes(word))));
        let header = Header::view(&self.words).ok_or(ReadError::NoProcess)?;
        header.version.set(VERSION);
        header.length.set(self.words.len() as u64 + u64::from(!is_whole));
        Ok(())
    }

    fn masked_entries(&self) -> Result<Vec<u8>, ReadError> {
        let (header, body) = self.words.split_at(Header::LENGTH);
        let version = Header::view(header).ok_or(ReadError::NoProcess)?.version.get();
        let entries: Vec<Entry> = Entries::new(body, version).map_while(Result::ok).collect();
        // The entries move, so where the devices end is no longer known.
        if let Some(process) = entries.first().and_then(|first| ProcessWords::view(first.fields)) {
            process.devices_end.set(0);
        }
        let mut bytes = Vec::new();
        for (entry, tail) in entries.iter().zip(secrets::masked_tails(&entries)) {
            push_entry(&mut bytes, entry.head.tag, entry.fields, &tail)?;
        }
        Ok(bytes)
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.words.chunks(1 << 16).try_for_each(|part| out.write_all(&bytes_of(part)))
    }
}

/// For a whole record of today's format whose process has ended. If the disk has no room, the record stays as it was.
pub fn add_names(path: &Path, names: &Names) -> Result<(), ReadError> {
    append(path, &entries_of(names)?)
}

/// The same, for what a run has learnt beside its records.
pub fn add_notes(path: &Path, notes: &[Note]) -> Result<(), ReadError> {
    let mut entries = Vec::new();
    for note in notes {
        push_entry(&mut entries, Tag::Note as u16, &[], &serde_json::to_vec(note).map_err(io::Error::from)?)?;
    }
    append(path, &entries)
}

fn append(path: &Path, added: &[u8]) -> Result<(), ReadError> {
    amend_header(path, |file, header| {
        let end = header.length.get() * WORD as u64;
        let Some((first_head, rest)) = added.split_at_checked(WORD).filter(|_| header.version.get() == VERSION) else {
            return Ok(());
        };
        // Readers stop at the zero that stands here until the rest is written.
        file.write_all_at(&[0; WORD], end)?;
        // A kill may have left part of an entry, which must not be read after these.
        file.write_all_at(&[rest, &[0; WORD]].concat(), end + WORD as u64)?;
        file.write_all_at(first_head, end)?;
        header.length.add((added.len() / WORD) as u64);
        Ok(())
    })
}

/// For the parent of a process that is gone and had no time to say why.
pub fn set_ending(path: &Path, state: State, seconds: f64) -> Result<(), ReadError> {
    amend_header(path, |_, header| {
        header.finish(state, seconds);
        Ok(())
    })
}

fn amend_header(path: &Path, amend: impl FnOnce(&File, &Header) -> io::Result<()>) -> Result<(), ReadError> {
    let file = File::options().read(true).write(true).open(path)?;
    let words = load(&file, Part::Process)?;
    amend(&file, Header::view(&words).ok_or(ReadError::NoProcess)?)?;
    Ok(file.write_all_at(&bytes_of(&words[..Header::LENGTH]), 0)?)
}

fn entries_of(names: &Names) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for part in names.parts() {
        push_entry(&mut bytes, Tag::Names as u16, &[], &serde_json::to_vec(&part)?)?;
    }
    Ok(bytes)
}

fn push_entry(bytes: &mut Vec<u8>, tag: u16, fields: &[Word], tail: &[u8]) -> io::Result<()> {
    bytes.extend(encode(Head { tag, fields: fields.len(), tail_bytes: tail.len() })?.to_le_bytes());
    bytes.extend(bytes_of(fields));
    bytes.extend(tail);
    bytes.resize(bytes.len().next_multiple_of(WORD), 0);
    Ok(())
}
