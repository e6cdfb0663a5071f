//! Appends entries to a record. What it returns stays valid, and part of the record, until the process ends.

mod contents;
pub(crate) mod storage;

use std::io;
use std::path::Path;

use serde::Serialize;
use strum::EnumCount;

pub use self::contents::Contents;
pub use self::storage::plug_closed_streams;
use self::storage::{RecordFile, map_anonymous};
use crate::layout::{
    CollectionWords, DeviceWords, FailureWords, FrameWords, Gauge, Head, Header, Highs, History, HolderWords, Journal,
    LabelWords, MAGIC, ObjectWords, ProcessWords, RefusalWords, SiteWords, Tag, Tally, UseWords, VERSION, WORD, Word,
    Words, store_bytes,
};
use crate::{
    DeviceInfo, FrameId, Kind, Language, Module, ModuleId, Names, Note, Process, Role, Sighting, SiteId, secrets,
};

/// A multiple of every page size in use.
pub(crate) const FIRST_CHUNK: usize = 256 << 10;
const LARGEST_CHUNK: usize = 8 << 20;

pub struct Writer {
    header: &'static Header,
    process: Option<&'static ProcessWords>,
    journal: Option<&'static Journal>,
    file: Option<RecordFile>,
    /// Why there is no file, or why it lacks the later chunks, until that has been told.
    file_error: Option<io::Error>,
    contents: &'static Contents,
    unused: &'static [Word],
    bytes: usize,
    /// The entries so far, by tag.
    counts: [u32; Tag::COUNT + 1],
}

pub struct NewSite<'a> {
    pub kind: Kind,
    pub role: Role,
    /// From [`Writer::text`].
    pub api: u32,
    pub device: Option<u32>,
    pub stack: &'a [FrameId],
    pub cut: bool,
}

impl Writer {
    /// Starts a record in the folder or, failing that, in memory; [`Self::take_file_error`] then says why.
    pub fn create(folder: io::Result<&Path>, process: &Process) -> io::Result<Self> {
        Self::create_with(folder, process.pid, |_| process.clone())
    }

    /// The same, for a record that is read through [copies](crate::copies) of it.
    pub fn create_original(folder: io::Result<&Path>, process: &Process) -> io::Result<Self> {
        let with_path = |path: &Path| Process { original: Some(path.to_string_lossy().into()), ..process.clone() };
        Self::create_with(folder, process.pid, with_path)
    }

    /// `describe` is given the file's path, which is empty if there is none.
    fn create_with(folder: io::Result<&Path>, pid: u32, describe: impl FnOnce(&Path) -> Process) -> io::Result<Self> {
        let (file, file_error, chunk) = match folder.and_then(|folder| RecordFile::create(folder, pid, FIRST_CHUNK)) {
            Ok((file, chunk)) => (Some(file), None, chunk),
            Err(error) => (None, Some(error), map_anonymous(FIRST_CHUNK)?),
        };
        let header = Header::view(chunk).ok_or(io::ErrorKind::InvalidInput)?;
        header.magic.set(MAGIC);
        header.version.set(VERSION);
        header.locked.set(file.as_ref().is_some_and(|file| file.is_locked).into());
        let contents = Box::leak(Box::new(Contents { header, chunks: boxcar::vec![chunk] }));
        let unused = &chunk[Header::LENGTH..];
        let (bytes, counts) = (FIRST_CHUNK, [0; _]);
        let mut writer =
            Self { header, process: None, journal: None, file, file_error, contents, unused, bytes, counts };
        let json = serde_json::to_vec(&describe(writer.path().unwrap_or(Path::new(""))))?;
        writer.process = Some(writer.append(Tag::Process, &json, |_| ())?.1);
        writer.note_end_of_devices();
        writer.journal = Some(writer.append_blank(Tag::Journal)?);
        if let Some(Err(error)) = writer.file.as_ref().map(RecordFile::reveal) {
            (writer.file, writer.file_error) = (None, Some(error));
        }
        Ok(writer)
    }

    pub fn contents(&self) -> &'static Contents {
        self.contents
    }

    pub fn header(&self) -> &'static Header {
        self.header
    }

    pub fn journal(&self) -> &'static Journal {
        self.journal.expect("a writer begins with its journal")
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| file.path.as_path())
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn take_file_error(&mut self) -> Option<io::Error> {
        self.file_error.take()
    }

    /// The first that is learnt stands, and one that the process was described with comes before it.
    pub fn learn_rank(&self, rank: u32) {
        self.process.inspect(|process| process.rank.set(process.rank.get().or(Some(rank.into()))));
    }

    pub fn note(&mut self, note: &Note) -> io::Result<()> {
        self.append_json(Tag::Note, note).map(drop)
    }

    /// Replaces any earlier one for the same failed site.
    pub fn survey(&mut self, failed: SiteId, held: impl Iterator<Item = (SiteId, u64)>) -> io::Result<()> {
        self.append_json(Tag::Survey, &(failed.0, Vec::from_iter(held.map(|(site, bytes)| (site.0, bytes))))).map(drop)
    }

    /// Replaces any earlier holder of the site. An unknown one only takes that one back.
    pub fn holder(&mut self, site: SiteId, sighting: &Sighting) -> io::Result<()> {
        let fill = |words: &HolderWords| {
            words.site.set(site.0.into());
            words.objects.set(sighting.objects);
        };
        let holder = secrets::mask_holder(sighting.holder.clone());
        self.append(Tag::Holder, &serde_json::to_vec(&holder)?, fill).map(drop)
    }

    /// Replaces any earlier value of the key. Both come from [`Self::text`].
    pub fn label(&mut self, site: SiteId, key: u32, value: u32) -> io::Result<()> {
        let fill = |words: &LabelWords| {
            words.site.set(site.0.into());
            words.key.set(key.into());
            words.value.set(value.into());
        };
        self.append(Tag::Label, &[], fill).map(drop)
    }

    /// A record is whole without names, so those that the disk has no room for are left out.
    pub fn names(&mut self, names: &Names) -> io::Result<()> {
        for part in names.parts() {
            let json = serde_json::to_vec(&part)?;
            let words = 1 + json.len().div_ceil(WORD);
            if let Some(file) = self.growing_file().filter(|_| words > self.unused.len()) {
                let Ok(chunk) = file.grow(self.bytes, self.chunk_bytes_for(words)) else { break };
                self.move_to(chunk)?;
            }
            self.append(Tag::Names, &json, |_: &[Word; 0]| ())?;
        }
        Ok(())
    }

    pub fn module(&mut self, module: &Module) -> io::Result<ModuleId> {
        self.append_json(Tag::Module, module).map(ModuleId)
    }

    pub fn text(&mut self, text: &str) -> io::Result<u32> {
        self.append(Tag::Text, text.as_bytes(), |_: &[Word; 0]| ()).map(|(id, _)| id)
    }

    pub fn native_frame(&mut self, module: Option<ModuleId>, offset: u64) -> io::Result<FrameId> {
        self.frame(Language::Native, module.map(|module| module.0), offset, None)
    }

    /// `function` and `file` come from [`Self::text`].
    pub fn source_frame(
        &mut self,
        language: Language,
        function: u32,
        file: u32,
        line: Option<u32>,
    ) -> io::Result<FrameId> {
        self.frame(language, Some(function), file.into(), line)
    }

    pub fn site(&mut self, site: &NewSite) -> io::Result<(SiteId, &'static SiteWords)> {
        let stack: Vec<u8> = site.stack.iter().flat_map(|frame| frame.0.to_le_bytes()).collect();
        let (id, words) = self.append(Tag::Site, &stack, |words: &SiteWords| {
            words.kind.set(site.kind as u64);
            words.set_role(site.role);
            words.api.set(site.api.into());
            words.device.set(site.device.map(u64::from));
            words.cut.set(site.cut.into());
        })?;
        Ok((SiteId(id), words))
    }

    pub fn gauge(&mut self, device: Option<u32>) -> io::Result<(u32, &'static Gauge)> {
        let gauge = self.append(Tag::Gauge, &[], |gauge: &Gauge| gauge.device.set(device.map(u64::from)))?;
        device.inspect(|_| self.note_end_of_devices());
        Ok(gauge)
    }

    pub fn tally(&mut self, site: SiteId, kind: Kind, role: Role, gauge: u32) -> io::Result<(u32, &'static Tally)> {
        self.append(Tag::Tally, &[], |tally: &Tally| {
            tally.site.set(site.0.into());
            tally.gauge.set(gauge.into());
            tally.is_in_use.set((role != Role::Segment).into());
            tally.is_held.set((!kind.is_block() && kind != Kind::Imported).into());
        })
    }

    pub fn history(&mut self, tally: u32) -> io::Result<&'static History> {
        self.append(Tag::History, &[], |history: &History| history.tally.set(tally.into())).map(|(_, words)| words)
    }

    pub fn highs(&mut self, tally: u32) -> io::Result<&'static Highs> {
        self.append(Tag::Highs, &[], |highs: &Highs| highs.tally.set(tally.into())).map(|(_, words)| words)
    }

    pub fn uses(&mut self, tally: u32) -> io::Result<&'static UseWords> {
        self.append(Tag::Uses, &[], |uses: &UseWords| uses.tally.set(tally.into())).map(|(_, words)| words)
    }

    pub fn device(&mut self, info: &DeviceInfo) -> io::Result<&'static DeviceWords> {
        let (_, words) = self.append(Tag::Device, &serde_json::to_vec(info)?, |_| ())?;
        self.note_end_of_devices();
        Ok(words)
    }

    pub fn collections(&mut self) -> io::Result<&'static CollectionWords> {
        self.append_blank(Tag::Collections)
    }

    pub fn object(&mut self) -> io::Result<&'static ObjectWords> {
        self.append_blank(Tag::Object)
    }

    pub fn failure(&mut self) -> io::Result<&'static FailureWords> {
        self.append_blank(Tag::Failure)
    }

    pub fn refusal(&mut self) -> io::Result<&'static RefusalWords> {
        self.append_blank(Tag::Refusal)
    }

    fn note_end_of_devices(&self) {
        self.process.inspect(|process| process.devices_end.publish(self.header.length.get()));
    }

    fn frame(
        &mut self,
        language: Language,
        owner: Option<u32>,
        position: u64,
        line: Option<u32>,
    ) -> io::Result<FrameId> {
        let (id, _) = self.append(Tag::Frame, &[], |words: &FrameWords| {
            words.language.set(language as u64);
            words.owner.set(owner.map(u64::from));
            words.position.set(position);
            words.line.set(line.map(u64::from));
        })?;
        Ok(FrameId(id))
    }

    fn append_json(&mut self, tag: Tag, value: &impl Serialize) -> io::Result<u32> {
        self.append(tag, &serde_json::to_vec(value)?, |_: &[Word; 0]| ()).map(|(id, _)| id)
    }

    fn append_blank<T: Words>(&mut self, tag: Tag) -> io::Result<&'static T> {
        self.append(tag, &[], |_| ()).map(|(_, words)| words)
    }

    /// An entry is a `T`, as `fill` leaves it, and then the bytes of `tail`.
    fn append<T: Words>(&mut self, tag: Tag, tail: &[u8], fill: impl FnOnce(&T)) -> io::Result<(u32, &'static T)> {
        let head = Head { tag: tag as u16, fields: T::LENGTH, tail_bytes: tail.len() };
        let (first_word, entry) = (encode(head)?, self.reserve(1 + head.words())?);
        let words = T::view(&entry[1..]).ok_or(io::ErrorKind::InvalidInput)?;
        fill(words);
        store_bytes(&entry[1 + T::LENGTH..], tail);
        entry[0].publish(first_word);
        self.header.length.publish((self.bytes / WORD - self.unused.len()) as u64);
        self.counts[tag as usize] += 1;
        Ok((self.counts[tag as usize] - 1, words))
    }

    fn reserve(&mut self, words: usize) -> io::Result<&'static [Word]> {
        if words > self.unused.len() {
            let chunk = self.next_chunk(self.chunk_bytes_for(words))?;
            self.move_to(chunk)?;
        }
        let entry;
        (entry, self.unused) = self.unused.split_at(words);
        Ok(entry)
    }

    fn chunk_bytes_for(&self, words: usize) -> usize {
        self.bytes.min(LARGEST_CHUNK).max((words * WORD).next_multiple_of(FIRST_CHUNK))
    }

    fn move_to(&mut self, chunk: &'static [Word]) -> io::Result<()> {
        if let [first, rest @ ..] = self.unused {
            first.publish(encode(Head { tag: Tag::Padding as u16, fields: 0, tail_bytes: size_of_val(rest) })?);
        }
        self.bytes += size_of_val(chunk);
        self.contents.chunks.push(chunk);
        self.unused = chunk;
        Ok(())
    }

    fn growing_file(&self) -> Option<&RecordFile> {
        self.file.as_ref().filter(|_| self.header.incomplete.get() == 0)
    }

    fn next_chunk(&mut self, bytes: usize) -> io::Result<&'static [Word]> {
        if let Some(file) = self.growing_file() {
            match file.grow(self.bytes, bytes) {
                Ok(chunk) => return Ok(chunk),
                Err(error) => {
                    self.header.incomplete.set(error.raw_os_error().unwrap_or(libc::EIO) as u64);
                    self.file_error = Some(error);
                }
            }
        }
        map_anonymous(bytes)
    }
}

pub(crate) fn encode(head: Head) -> io::Result<u64> {
    head.encode().ok_or_else(|| io::Error::other("an entry is too long for a record"))
}
