//! From a file to a record's words. Whatever follows the last entry stays on the disk, however much it is.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};

use super::ReadError;
use super::entries::{Entries, Flaw};
use crate::layout::{FILE_LIMIT, Header, MAGIC, WORD, Word, Words};

/// Holds the header and the process of nearly any record.
const FIRST_READ: u64 = 16 << 10;
const LATER_READS: u64 = 128 << 10;
/// A shell starts a FIFO's writer and its reader in either order.
const WAIT_FOR_WRITER: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

/// How much of a record is wanted. A little more may be read.
#[derive(Clone, Copy)]
pub enum Part {
    Process,
    Devices,
    Whole,
}

impl Part {
    /// `words` holds at least the header and the first entry.
    fn bytes(self, words: &[Word], version: u64) -> u64 {
        // It is the process's first field, and in earlier records its only one.
        let field = || Entries::new(&words[Header::LENGTH..], version).next()?.ok()?.fields.first();
        let devices_end = || Some(field()?.get()).filter(|&end| end != 0);
        match self {
            Self::Process => 0,
            Self::Devices => devices_end().map_or(FILE_LIMIT, |end| end.saturating_mul(WORD as u64).min(FILE_LIMIT)),
            Self::Whole => FILE_LIMIT,
        }
    }
}

/// A plain `open` of a FIFO would wait for a writer that may never come.
pub fn open(path: &Path) -> Result<File, ReadError> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    // A pipe that this process was given, as by `<(…)`, has its writer already.
    let was_given = path.starts_with("/dev") || path.starts_with("/proc");
    if file.metadata()?.file_type().is_fifo() && !was_given {
        let mut waiting = [PollFd::new(&file, PollFlags::IN)];
        if poll(&mut waiting, Some(&WAIT_FOR_WRITER)).map_err(io::Error::from)? == 0 {
            return Err(ReadError::SilentPipe);
        }
    }
    fcntl_setfl(&file, OFlags::empty()).map_err(io::Error::from)?;
    Ok(file)
}

/// The header and the entries, up to the first that is damaged or that is not wanted.
pub fn load(mut source: impl Read, part: Part) -> Result<Vec<Word>, ReadError> {
    let (mut words, mut bytes) = (Vec::new(), Vec::new());
    let (mut whole, mut wanted) = (Header::LENGTH, FIRST_READ);
    loop {
        bytes.clear();
        source.by_ref().take(wanted).read_to_end(&mut bytes)?;
        if words.is_empty() {
            check_magic(&bytes)?;
        }
        words.extend(bytes.as_chunks().0.iter().map(|&word| Word::new(u64::from_le_bytes(word))));

        let version = words.get(1).map_or(0, Word::get);
        let mut entries = Entries::new(words.get(whole..).unwrap_or_default(), version);
        let flaw = entries.by_ref().find_map(Result::err);
        whole += entries.words_passed();
        let needs_more = flaw.map_or(whole >= words.len(), |flaw| flaw == Flaw::Cut);
        if !needs_more {
            // The word that ended the entries stays, to tell the same to whoever reads these again.
            words.truncate(whole + 1);
        }
        let limit = if whole > Header::LENGTH { part.bytes(&words, version) } else { FILE_LIMIT };
        let missing = limit.saturating_sub((words.len() * WORD) as u64);
        if !needs_more || (bytes.len() as u64) < wanted || missing == 0 {
            return Ok(words);
        }
        wanted = missing.min(LATER_READS);
        // Saves moving the words as they grow. The length may be damaged, so it is no error if there is no room for it.
        let length = Header::view(&words).map_or(0, |header| header.length.get()).min(limit / WORD as u64);
        let with_last_read = length + LATER_READS / WORD as u64;
        let _ = words.try_reserve_exact((with_last_read as usize).saturating_sub(words.len()));
    }
}

fn check_magic(start: &[u8]) -> Result<(), ReadError> {
    match start.first_chunk() {
        Some(&magic) if u64::from_le_bytes(magic) == MAGIC => Ok(()),
        None if start.is_empty() => Err(ReadError::Empty),
        _ => Err(ReadError::NotARecord),
    }
}
