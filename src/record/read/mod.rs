//! Reads a record without trusting it: it may be cut, damaged, still being written, or from another machine.

mod assemble;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use self::assemble::Assembly;
use crate::layout::{FILE_LIMIT, Header, MAGIC, Tag, VERSION, Word, Words};
use crate::{Note, Process, Snapshot, State, liveness};

const WORD: usize = size_of::<Word>();

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("this is not a culeak record")]
    NotARecord,
    #[error("the record has format version {0}, and this culeak reads up to {VERSION}; install a newer culeak")]
    Newer(u64),
    #[error("the record is cut or damaged before it says which process it is of")]
    NoProcess,
}

pub fn open(path: &Path) -> Result<Snapshot, ReadError> {
    read_file(path, FILE_LIMIT)
}

/// The process and its state, without the cost of reading its sites.
pub fn peek(path: &Path) -> Result<(Process, State), ReadError> {
    read_file(path, 16 << 10).or_else(|_| open(path)).map(|Snapshot { process, state, .. }: Snapshot| (process, state))
}

/// Reads a record that is in no file. If it is unfinished, its state is unknown.
pub fn parse(bytes: &[u8]) -> Result<Snapshot, ReadError> {
    parse_words(&read_words(bytes, FILE_LIMIT)?, |_, _| State::Unknown)
}

fn read_file(path: &Path, limit: u64) -> Result<Snapshot, ReadError> {
    let file = File::open(path)?;
    let unfinished = |process: &Process, header: &Header| {
        let state = liveness::state(process, (header.locked.get() != 0).then_some(&file));
        // It may have exited properly since the copy was made.
        let ending = || Header::view(&read_words(File::open(path).ok()?, 0).ok()?)?.ending();
        if state == State::Killed(None) { ending().unwrap_or(state) } else { state }
    };
    parse_words(&read_words(&file, limit)?, unfinished)
}

/// Reads the header, and up to `limit` bytes more only if it is a record's.
pub(crate) fn read_words(mut source: impl Read, limit: u64) -> Result<Vec<Word>, ReadError> {
    let mut bytes = Vec::new();
    source.by_ref().take((Header::LENGTH * WORD) as u64).read_to_end(&mut bytes)?;
    match bytes.first_chunk() {
        Some(&magic) if u64::from_le_bytes(magic) == MAGIC => {}
        None if bytes.is_empty() => return Err(ReadError::Empty),
        _ => return Err(ReadError::NotARecord),
    }
    source.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes.as_chunks().0.iter().map(|&word| Word::new(u64::from_le_bytes(word))).collect())
}

pub(crate) fn parse_words(
    words: &[Word],
    unfinished: impl FnOnce(&Process, &Header) -> State,
) -> Result<Snapshot, ReadError> {
    if let Some(version) = words.get(1).map(Word::get).filter(|&version| version > VERSION) {
        return Err(ReadError::Newer(version));
    }
    let header = Header::view(words).ok_or(ReadError::NoProcess)?;
    let mut entries = Entries(&words[Header::LENGTH..]);
    let first = entries.next().and_then(Result::ok).filter(|entry| entry.tag == Tag::Process);
    let process: Process = first.and_then(|entry| entry.json(0)).ok_or(ReadError::NoProcess)?;

    let mut assembly = Assembly::default();
    let damage = entries.try_for_each(|entry| assembly.add(&entry?).ok_or("an entry makes no sense")).err();
    let mut snapshot = assembly.finish(header);
    snapshot.state = header.ending().unwrap_or_else(|| unfinished(&process, header));
    snapshot.process = process;
    snapshot.notes.extend(damage.map(|reason| Note::Damaged { reason: reason.into() }));
    if header.incomplete.get() != 0 {
        let reason = io::Error::from_raw_os_error(header.incomplete.get() as i32).to_string();
        snapshot.notes.push(Note::FileIncomplete { reason });
    }
    Ok(snapshot)
}

struct Entry<'a> {
    tag: Tag,
    words: &'a [Word],
    bytes: usize,
}

impl Entry<'_> {
    /// The bytes that follow the first `skipped` words.
    fn tail(&self, skipped: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(size_of_val(self.words));
        self.words.iter().skip(skipped).for_each(|word| bytes.extend(word.get().to_le_bytes()));
        bytes.truncate(self.bytes.saturating_sub(skipped * WORD));
        bytes
    }

    fn text(&self, skipped: usize) -> String {
        String::from_utf8_lossy(&self.tail(skipped)).into_owned()
    }

    fn json<T: serde::de::DeserializeOwned>(&self, skipped: usize) -> Option<T> {
        serde_json::from_slice(&self.tail(skipped)).ok()
    }
}

struct Entries<'a>(&'a [Word]);

impl<'a> Iterator for Entries<'a> {
    type Item = Result<Entry<'a>, &'static str>;

    fn next(&mut self) -> Option<Self::Item> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| first.get() != 0)?;
        let bytes = (first.get() >> 8) as usize;
        let Some(tag) = Tag::from_repr(first.get() as u8) else { return Some(Err("an entry is of no known type")) };
        let Some((words, rest)) = rest.split_at_checked(bytes.div_ceil(WORD)) else {
            return Some(Err("the file ends inside an entry"));
        };
        self.0 = rest;
        Some(Ok(Entry { tag, words, bytes }))
    }
}
