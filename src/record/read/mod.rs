//! Reads a record without trusting it: it may be cut, damaged, still being written, or from another machine.

mod assemble;
pub(crate) mod entries;
pub(crate) mod file;
mod lenient;

use std::io;
use std::path::Path;

use self::assemble::{Assembly, Histories};
use self::entries::{Entries, Flaw};
use self::file::Part;
use self::lenient::Lenient;
use crate::layout::{Header, ProcessWords, Tag, VERSION, Word, Words};
use crate::{Device, Note, Process, Snapshot, State, liveness, secrets};

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is empty, as when the disk was full")]
    Empty,
    #[error("it is a named pipe, and nothing writes to it")]
    SilentPipe,
    #[error("this is not a culeak record")]
    NotARecord,
    #[error("the record has format version {0}, and this culeak reads up to {VERSION}; install a newer culeak")]
    Newer(u64),
    #[error("the record is cut or damaged before it says which process it is of")]
    NoProcess,
}

pub(crate) struct Loaded {
    pub words: Vec<Word>,
    process: Process,
    pub state: State,
    /// It is a copy, and its process had not ended when it was made.
    is_behind: bool,
}

impl Loaded {
    fn is_at_rest(&self) -> bool {
        match self.state {
            State::Running => false,
            State::Killed(_) => !self.is_behind,
            // A process makes its copies, the last one too, while its other threads run.
            State::Exited(_) | State::Unknown => self.process.original.is_none(),
        }
    }
}

pub fn open(path: &Path) -> Result<Snapshot, ReadError> {
    open_with(path, Histories::Read)
}

/// Quicker, for a reader that wants only what the sites hold. They get no history.
pub fn open_totals(path: &Path) -> Result<Snapshot, ReadError> {
    open_with(path, Histories::LeftOut)
}

fn open_with(path: &Path, histories: Histories) -> Result<Snapshot, ReadError> {
    let read = || -> Result<Snapshot, ReadError> {
        let loaded = read_file(path, Part::Whole)?;
        let mut snapshot = assemble(&loaded.words, loaded.state, histories, loaded.is_at_rest())?;
        snapshot.notes.extend(loaded.is_behind.then_some(Note::OnlyACopy));
        Ok(snapshot)
    };
    let snapshot = read()?;
    // The process may have ended only while it was being read.
    if snapshot.notes.contains(&Note::Damaged { reason: Flaw::Journal.to_string() }) && path.is_file() {
        return read();
    }
    Ok(snapshot)
}

/// The process and its state, without the cost of reading its sites.
pub fn peek(path: &Path) -> Result<(Process, State), ReadError> {
    read_file(path, Part::Process).map(|loaded| (masked(loaded.process), loaded.state))
}

/// The same, with the devices. Their peaks leave out the blocks that are still in the journal.
pub fn peek_at_devices(path: &Path) -> Result<(Process, State, Vec<Device>), ReadError> {
    let Loaded { words, process, state, .. } = read_file(path, Part::Devices)?;
    let (header, lenient) = (Header::view(&words).ok_or(ReadError::NoProcess)?, Lenient::default());
    let mut assembly = Assembly::new(&lenient, false);
    let entries = Entries::new(&words[Header::LENGTH..], header.version.get()).map_while(Result::ok);
    let mut wanted = entries.filter(|entry| matches!(Tag::from_repr(entry.head.tag), Some(Tag::Gauge | Tag::Device)));
    wanted.try_for_each(|entry| assembly.add(&entry));
    Ok((masked(process), state, assembly.finish(header, Histories::LeftOut).devices))
}

/// Reads a record that is in no file. If it is unfinished, its state is unknown.
pub fn parse(bytes: &[u8]) -> Result<Snapshot, ReadError> {
    parse_words(&file::load(bytes, Part::Whole)?, State::Unknown)
}

/// Reads the original in place of an unfinished copy, where that is on this host.
pub(crate) fn read_file(path: &Path, part: Part) -> Result<Loaded, ReadError> {
    let loaded = read_just(path, part)?;
    let Some(original) = loaded.process.original.as_ref().filter(|_| loaded.is_behind) else { return Ok(loaded) };
    let original = Some(Path::new(original)).filter(|original| original.is_file());
    match original.map(|original| read_just(original, part)) {
        Some(Ok(original))
            if original.process == (Process { rank: original.process.rank, ..loaded.process.clone() }) =>
        {
            Ok(Loaded { is_behind: false, ..original })
        }
        // The process may have just made its last copy, and removed the original.
        _ => Ok(read_just(path, part).unwrap_or(loaded)),
    }
}

fn read_just(path: &Path, part: Part) -> Result<Loaded, ReadError> {
    let file = file::open(path)?;
    let words = file::load(&file, part)?;
    let (header, process) = parse_start(&words)?;
    let state = header.ending().unwrap_or_else(|| {
        let state = liveness::state(&process, (header.locked.get() != 0).then_some(&file));
        // It may have exited properly since it was read.
        let ending = || Header::view(&file::load(file::open(path).ok()?, Part::Process).ok()?)?.ending();
        if state == State::Killed(None) && path.is_file() { ending().unwrap_or(state) } else { state }
    });
    let is_behind = process.original.is_some() && header.ending().is_none();
    Ok(Loaded { words, process, state, is_behind })
}

pub(crate) fn parse_start(words: &[Word]) -> Result<(&Header, Process), ReadError> {
    if let Some(version) = words.get(1).map(Word::get).filter(|&version| version > VERSION) {
        return Err(ReadError::Newer(version));
    }
    let header = Header::view(words).ok_or(ReadError::NoProcess)?;
    let first = Entries::new(&words[Header::LENGTH..], header.version.get()).next();
    let Some(Ok(entry)) = first else { return Err(ReadError::NoProcess) };
    let learnt_rank = ProcessWords::view(entry.fields).and_then(|words| words.rank.get()?.try_into().ok());
    match serde_json::from_slice::<Process>(&entry.tail()) {
        Ok(process) if entry.head.tag == Tag::Process as u16 => {
            Ok((header, Process { rank: process.rank.or(learnt_rank), ..process }))
        }
        _ => Err(ReadError::NoProcess),
    }
}

/// `unfinished` is the state of a process that has not recorded its end.
pub(crate) fn parse_words(words: &[Word], unfinished: State) -> Result<Snapshot, ReadError> {
    assemble(words, unfinished, Histories::Read, false)
}

fn assemble(words: &[Word], unfinished: State, histories: Histories, is_at_rest: bool) -> Result<Snapshot, ReadError> {
    let (header, process) = parse_start(words)?;
    let lenient = Lenient::default();
    // A file that could not grow lacks the tallies of some events.
    let mut assembly = Assembly::new(&lenient, is_at_rest && header.incomplete.get() == 0);
    let entries = add_entries(&mut assembly, header, &words[Header::LENGTH..]);
    let flaw = entries.and(assembly.check_journal()).err();
    let mut snapshot = assembly.finish(header, histories);
    snapshot.state = header.ending().unwrap_or(unfinished);
    snapshot.process = masked(process);
    secrets::mask_snapshot(&mut snapshot);
    snapshot.notes.extend(lenient.note());
    snapshot.notes.extend(flaw.map(|flaw| Note::Damaged { reason: flaw.to_string() }));
    snapshot.notes.extend(header.stop_reason().map(|reason| Note::Fault { reason }));
    if header.incomplete.get() != 0 {
        let reason = io::Error::from_raw_os_error(header.incomplete.get() as i32).to_string();
        snapshot.notes.push(Note::FileIncomplete { reason });
    }
    Ok(snapshot)
}

/// The record may be older than the library's masking.
fn masked(process: Process) -> Process {
    Process { command: secrets::mask_command(&process.command), ..process }
}

fn add_entries<'a>(assembly: &mut Assembly<'a>, header: &Header, words: &'a [Word]) -> Result<(), Flaw> {
    let mut entries = Entries::new(words, header.version.get());
    for entry in entries.by_ref() {
        assembly.add(&entry?).ok_or(Flaw::Nonsense)?;
    }
    let length = Header::LENGTH + entries.words_passed();
    let is_whole = match header.length.get() {
        // With no length to go by, the file must end as a writer leaves it: in zeros, or with a full chunk.
        0 => {
            entries.words_passed() < words.len() || length.is_multiple_of(crate::write::FIRST_CHUNK / size_of::<Word>())
        }
        written => length as u64 >= written || header.incomplete.get() != 0,
    };
    if is_whole { Ok(()) } else { Err(Flaw::Missing) }
}
