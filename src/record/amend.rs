//! What others than its writer may do to a record: copy it, and say how its process ended.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::layout::{FILE_LIMIT, Header, Word, Words};
use crate::read::read_words;
use crate::{ReadError, State, peek};

/// The bytes of a record that will always read as this one does now, whatever becomes of its process.
pub fn copy(path: &Path) -> Result<Vec<u8>, ReadError> {
    let (_, state) = peek(path)?;
    let words = read_words(File::open(path)?, FILE_LIMIT)?;
    let header = Header::view(&words).ok_or(ReadError::NoProcess)?;
    match state {
        _ if header.ending().is_some() => {}
        State::Running | State::Unknown => header.mark_as_copy(),
        ended => header.finish(ended, header.seconds.get()),
    }
    Ok(to_bytes(&words))
}

/// For the parent of a process that is gone and had no time to say why.
pub fn set_ending(path: &Path, state: State, seconds: f64) -> Result<(), ReadError> {
    let file = File::options().read(true).write(true).open(path)?;
    let words = read_words(&file, 0)?;
    Header::view(&words).ok_or(ReadError::NoProcess)?.finish(state, seconds);
    Ok(file.write_all_at(&to_bytes(&words), 0)?)
}

fn to_bytes(words: &[Word]) -> Vec<u8> {
    words.iter().flat_map(|word| word.get().to_le_bytes()).collect()
}
