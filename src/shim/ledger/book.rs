//! Writes each module, text, frame and site to the record once.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::Arc;

use culeak_record::captured::{Frame, Stack};
use culeak_record::layout::{FREE_SITE_LIMIT, SITE_BYTES_LIMIT, SITE_LIMIT, SiteWords};
use culeak_record::{FrameId, Kind, Language, Module, ModuleId, NewSite, Note, Role, SiteId, Writer};
use culeak_report::recording;
use foldhash::fast::FixedState;

use super::Map;

/// Longer names are cut, so that no program can make a record of any size with them.
const LONGEST_TEXT: usize = 4096;

/// All that tells one site from another, but its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub kind: Kind,
    pub api: &'static str,
    pub device: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FrameKey {
    Native(ModuleId, u64),
    Source(Language, u32, u32, Option<u32>),
}

pub struct Book {
    pub writer: Writer,
    modules: Map<Arc<Module>, ModuleId>,
    texts: Map<String, u32>,
    frames: Map<FrameKey, FrameId>,
    /// The file, as a text, and the line of each Python or Julia frame.
    sources: Map<FrameId, (u32, Option<u32>)>,
    sites: Map<(Operation, Box<[FrameId]>, bool), SiteId>,
    /// By site.
    written: Vec<WrittenSite>,
    /// How many of those are frees.
    free_sites: usize,
    notes: Vec<Note>,
    labels: Map<(SiteId, u32), u32>,
    pub unnamed: Unnamed,
    /// The frames that have been in `unnamed`.
    telling_frames: HashSet<FrameId, FixedState>,
    pub(super) site_limit: usize,
    /// How many sites the Python package has had the stacks of.
    sites_told: usize,
    /// The user's own, as far as they have been on a stack.
    pub(super) julia_files: Vec<String>,
}

struct WrittenSite {
    words: &'static SiteWords,
    kind: Kind,
    stack: Box<[FrameId]>,
    is_cut: bool,
}

/// What new sites have brought, whose names are yet to be looked up in the program's files.
#[derive(Default)]
pub struct Unnamed {
    /// By module and offset.
    pub frames: Map<Arc<Module>, BTreeMap<u64, FrameId>>,
    /// Of modules and source files.
    pub paths: Vec<String>,
}

impl Book {
    pub(super) fn new(writer: Writer) -> Self {
        let (modules, texts, frames, sites, written, notes, labels, unnamed, telling_frames) = Default::default();
        let (free_sites, site_limit) = (0, SITE_LIMIT);
        Self {
            writer,
            modules,
            texts,
            frames,
            sites,
            written,
            free_sites,
            notes,
            labels,
            unnamed,
            telling_frames,
            site_limit,
            sources: Map::default(),
            sites_told: 0,
            julia_files: Vec::new(),
        }
    }

    pub fn label(&mut self, site: SiteId, key: &str, value: &str) -> io::Result<()> {
        let (key, value) = (self.text(key)?, self.text(value)?);
        if self.labels.insert((site, key), value) != Some(value) {
            self.writer.label(site, key, value)?;
        }
        Ok(())
    }

    /// Each note is written once.
    pub fn note(&mut self, note: Note) -> io::Result<()> {
        if !self.notes.contains(&note) {
            self.writer.note(&note)?;
            self.notes.push(note);
        }
        Ok(())
    }

    pub(super) fn is_full(&self) -> bool {
        self.written.len() - self.free_sites >= self.site_limit || self.writer.bytes() >= SITE_BYTES_LIMIT
    }

    /// Half of the sites for frees are kept for those that the driver refuses.
    pub fn has_room_for_ordinary_frees(&self) -> bool {
        self.free_sites < FREE_SITE_LIMIT / 2 && !self.is_full()
    }

    pub(super) fn site(&mut self, operation: Operation, role: Role, stack: &Stack) -> io::Result<SiteId> {
        let ids = stack.frames.iter().map(|frame| self.frame(frame)).collect::<io::Result<Option<Vec<_>>>>()?;
        let Some(ids) = ids else { return self.overflow_site(operation, role) };
        self.ask_for_names(operation.kind, stack, &ids);
        let telling = ids.iter().zip(&stack.frames).filter(|(_, frame)| !frame.is_interpreter()).map(|(id, _)| *id);
        self.site_of(operation, role, (telling.collect(), stack.is_cut), ids.into())
    }

    /// Another call from the same stack.
    pub(super) fn site_beside(&mut self, other: SiteId, operation: Operation, role: Role) -> io::Result<SiteId> {
        let (stack, is_cut) =
            self.written.get(other.0 as usize).map(|site| (site.stack.clone(), site.is_cut)).unwrap_or_default();
        self.site_of(operation, role, (stack.clone(), is_cut), stack)
    }

    /// A site for what `own` made in the backward pass that `caller` began. Its stack goes on with that of `origin`.
    pub(super) fn site_in_backward(
        &mut self,
        [own, caller, origin]: [SiteId; 3],
        operation: Operation,
    ) -> io::Result<SiteId> {
        let Some(boundary) = self.frame(&Frame::Source(recording::backward_frame()))? else { return Ok(own) };
        let stack_of = |site: SiteId| self.written.get(site.0 as usize).map_or(&[][..], |site| &site.stack);
        let is_source = |frame: &&FrameId| self.sources.contains_key(frame);
        let first_source = |site| stack_of(site).iter().position(|frame| is_source(&frame));
        // The pass may run on the caller's own thread.
        let has_callers = stack_of(own).iter().filter(is_source).eq(stack_of(caller).iter().filter(is_source));
        let inner = &stack_of(own)[..first_source(own).filter(|_| has_callers).unwrap_or(stack_of(own).len())];
        let stack: Box<[FrameId]> =
            [inner, &[boundary], &stack_of(origin)[first_source(origin).unwrap_or(0)..]].concat().into();
        let is_cut = self.written.get(origin.0 as usize).is_some_and(|site| site.is_cut);
        self.label(own, "continued", "in the backward pass")?;
        self.site_of(operation, Role::Program, (stack.clone(), is_cut), stack)
    }

    /// The files and lines on the stacks of the blocks' sites that are new since the last call, innermost first.
    pub fn new_block_stacks(&mut self) -> serde_json::Value {
        let texts: Map<u32, &str> = self.texts.iter().map(|(text, &id)| (id, text.as_str())).collect();
        let sites = self.written.iter().enumerate().skip(std::mem::replace(&mut self.sites_told, self.written.len()));
        let lines = |site: &WrittenSite| {
            let sources = site.stack.iter().filter_map(|frame| self.sources.get(frame));
            Vec::from_iter(sources.filter_map(|(file, line)| Some((texts.get(file)?, (*line)?))))
        };
        sites
            .filter(|(_, site)| site.kind == Kind::Block)
            .map(|(id, site)| serde_json::json!([id, lines(site)]))
            .collect()
    }

    pub(super) fn set_role(&self, site: SiteId, role: Role) {
        self.written.get(site.0 as usize).inspect(|site| site.words.set_role(role));
    }

    fn ask_for_names(&mut self, kind: Kind, stack: &Stack, ids: &[FrameId]) {
        for (frame, &id) in stack.frames.iter().zip(ids).take(recording::telling_frames(kind, stack)) {
            if let Frame::Native { module, offset } = frame
                && !module.is_interpreter
                && self.telling_frames.insert(id)
            {
                self.unnamed.frames.entry(module.clone()).or_default().insert(*offset, id);
            }
        }
    }

    fn site_of(
        &mut self,
        operation: Operation,
        role: Role,
        key: (Box<[FrameId]>, bool),
        stack: Box<[FrameId]>,
    ) -> io::Result<SiteId> {
        let key = (operation, key.0, key.1);
        if let Some(&known) = self.sites.get(&key) {
            return Ok(known);
        }
        if self.is_full() && !stack.is_empty() {
            return self.overflow_site(operation, role);
        }
        if operation.kind == Kind::Free && self.free_sites >= FREE_SITE_LIMIT && !stack.is_empty() {
            return self.site_of(operation, role, (Box::default(), true), Box::default());
        }
        self.free_sites += usize::from(operation.kind == Kind::Free);
        let api = self.text(operation.api)?;
        let site = NewSite { kind: operation.kind, role, api, device: operation.device, stack: &stack, cut: key.2 };
        let (id, words) = self.writer.site(&site)?;
        self.written.push(WrittenSite { words, kind: operation.kind, stack, is_cut: key.2 });
        self.sites.insert(key, id);
        if super::stream::IS_RECORDED {
            // A report merges some sites. Their labels tell which.
            self.label(id, &format!("site {}", id.0), "")?;
        }
        Ok(id)
    }

    fn overflow_site(&mut self, operation: Operation, role: Role) -> io::Result<SiteId> {
        if !self.notes.iter().any(|note| matches!(note, Note::SiteLimit { .. })) {
            self.note(Note::SiteLimit { limit: (self.written.len() - self.free_sites) as u64 })?;
        }
        self.site_of(operation, role, (Box::default(), true), Box::default())
    }

    /// `None` for a new frame when the record is full.
    fn frame(&mut self, frame: &Frame) -> io::Result<Option<FrameId>> {
        let is_full = self.is_full();
        let key = match frame {
            Frame::Native { module, .. } if is_full && !self.modules.contains_key(module) => return Ok(None),
            Frame::Native { module, offset } => FrameKey::Native(self.module(module)?, *offset),
            Frame::Source(at) if is_full && ![&at.function, &at.file].iter().all(|t| self.texts.contains_key(*t)) => {
                return Ok(None);
            }
            Frame::Source(at) => {
                if !self.texts.contains_key(&at.file) {
                    self.unnamed.paths.push(at.file.clone());
                    self.julia_files
                        .extend((at.language == Language::Julia && recording::is_users(at)).then(|| at.file.clone()));
                }
                FrameKey::Source(at.language, self.text(&at.function)?, self.text(&at.file)?, at.line)
            }
        };
        let id = match (self.frames.get(&key), key) {
            (Some(&known), _) => return Ok(Some(known)),
            (None, _) if is_full => return Ok(None),
            (None, FrameKey::Native(module, offset)) => self.writer.native_frame(Some(module), offset)?,
            (None, FrameKey::Source(language, function, file, line)) => {
                let id = self.writer.source_frame(language, function, file, line)?;
                self.sources.insert(id, (file, line));
                id
            }
        };
        self.frames.insert(key, id);
        Ok(Some(id))
    }

    fn module(&mut self, module: &Arc<Module>) -> io::Result<ModuleId> {
        if let Some(&known) = self.modules.get(module) {
            return Ok(known);
        }
        let id = self.writer.module(module)?;
        self.modules.insert(module.clone(), id);
        self.unnamed.paths.push(module.path.clone());
        Ok(id)
    }

    fn text(&mut self, text: &str) -> io::Result<u32> {
        let text = &text[..text.floor_char_boundary(LONGEST_TEXT)];
        if let Some(&known) = self.texts.get(text) {
            return Ok(known);
        }
        let id = self.writer.text(text)?;
        self.texts.insert(text.into(), id);
        Ok(id)
    }
}
