//! What others than its writer may do to a record: copy it, and say how its process ended.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::layout::{FILE_LIMIT, Header, Words, bytes_of};
use crate::read::{file::load, parse_start, read_file};
use crate::{ReadError, State};

/// The bytes of a record that will always read as this one does now, whatever becomes of its process.
pub fn copy(path: &Path) -> Result<Vec<u8>, ReadError> {
    let loaded = read_file(path, FILE_LIMIT)?;
    let (header, _) = parse_start(&loaded.words)?;
    match loaded.state {
        _ if header.ending().is_some() => {}
        State::Running | State::Unknown => header.mark_as_copy(),
        ended => header.finish(ended, header.seconds.get()),
    }
    Ok(bytes_of(&loaded.words))
}

/// For the parent of a process that is gone and had no time to say why.
pub fn set_ending(path: &Path, state: State, seconds: f64) -> Result<(), ReadError> {
    let file = File::options().read(true).write(true).open(path)?;
    let words = load(&file, 0)?;
    Header::view(&words).ok_or(ReadError::NoProcess)?.finish(state, seconds);
    Ok(file.write_all_at(&bytes_of(&words[..Header::LENGTH]), 0)?)
}
