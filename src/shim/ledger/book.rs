//! Writes each module, text, frame and site to the record once.

use std::io;
use std::sync::Arc;

use culeak_record::layout::{FREE_SITE_LIMIT, SITE_BYTES_LIMIT, SITE_LIMIT, SiteWords};
use culeak_record::{FrameId, Kind, Language, Module, ModuleId, NewSite, Note, Role, SiteId, Writer};

use super::Map;

/// Longer names are cut, so that no program can make a record of any size with them.
const LONGEST_TEXT: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Frame {
    Native { module: Arc<Module>, offset: u64 },
    Source(SourceFrame),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SourceFrame {
    pub language: Language,
    pub function: String,
    pub file: String,
    pub line: Option<u32>,
}

/// Innermost first.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    pub frames: Vec<Frame>,
    pub is_cut: bool,
}

/// All that tells one site from another, but its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub kind: Kind,
    pub api: &'static str,
    pub device: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FrameKey {
    Native(ModuleId, u64),
    Source(Language, u32, u32, Option<u32>),
}

pub(super) struct Book {
    pub writer: Writer,
    modules: Map<Arc<Module>, ModuleId>,
    texts: Map<String, u32>,
    frames: Map<FrameKey, FrameId>,
    sites: Map<(Call, Box<[FrameId]>, bool), SiteId>,
    /// By site.
    written: Vec<(&'static SiteWords, Box<[FrameId]>, bool)>,
    /// How many of those are frees.
    free_sites: usize,
    notes: Vec<Note>,
    pub site_limit: usize,
}

impl Frame {
    pub fn is_interpreter(&self) -> bool {
        matches!(self, Self::Native { module, .. } if module.is_interpreter)
    }
}

impl Book {
    pub fn new(writer: Writer) -> Self {
        let (modules, texts, frames, sites, written, notes) = Default::default();
        Self { writer, modules, texts, frames, sites, written, free_sites: 0, notes, site_limit: SITE_LIMIT }
    }

    pub fn note(&mut self, note: Note) -> io::Result<()> {
        if !self.notes.contains(&note) {
            self.writer.note(&note)?;
            self.notes.push(note);
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.written.len() - self.free_sites >= self.site_limit || self.writer.bytes() >= SITE_BYTES_LIMIT
    }

    /// Half of the sites for frees are kept for those that the driver refuses.
    pub fn has_room_for_ordinary_frees(&self) -> bool {
        self.free_sites < FREE_SITE_LIMIT / 2 && !self.is_full()
    }

    pub fn site(&mut self, call: Call, role: Role, stack: &Stack) -> io::Result<SiteId> {
        let ids = stack.frames.iter().map(|frame| self.frame(frame)).collect::<io::Result<Option<Vec<_>>>>()?;
        let Some(ids) = ids else { return self.overflow_site(call, role) };
        let telling = ids.iter().zip(&stack.frames).filter(|(_, frame)| !frame.is_interpreter()).map(|(id, _)| *id);
        self.site_of(call, role, (telling.collect(), stack.is_cut), ids.into())
    }

    /// Another call from the same stack.
    pub fn site_beside(&mut self, other: SiteId, call: Call, role: Role) -> io::Result<SiteId> {
        let (stack, is_cut) =
            self.written.get(other.0 as usize).map(|site| (site.1.clone(), site.2)).unwrap_or_default();
        self.site_of(call, role, (stack.clone(), is_cut), stack)
    }

    pub fn set_role(&self, site: SiteId, role: Role) {
        self.written.get(site.0 as usize).inspect(|site| site.0.set_role(role));
    }

    fn site_of(
        &mut self,
        call: Call,
        role: Role,
        key: (Box<[FrameId]>, bool),
        stack: Box<[FrameId]>,
    ) -> io::Result<SiteId> {
        let key = (call, key.0, key.1);
        if let Some(&known) = self.sites.get(&key) {
            return Ok(known);
        }
        if self.is_full() && !stack.is_empty() {
            return self.overflow_site(call, role);
        }
        if call.kind == Kind::Free && self.free_sites >= FREE_SITE_LIMIT && !stack.is_empty() {
            return self.site_of(call, role, (Box::default(), true), Box::default());
        }
        self.free_sites += usize::from(call.kind == Kind::Free);
        let api = self.text(call.api)?;
        let site = NewSite { kind: call.kind, role, api, device: call.device, stack: &stack, cut: key.2 };
        let (id, words) = self.writer.site(&site)?;
        self.written.push((words, stack, key.2));
        self.sites.insert(key, id);
        Ok(id)
    }

    fn overflow_site(&mut self, call: Call, role: Role) -> io::Result<SiteId> {
        if !self.notes.iter().any(|note| matches!(note, Note::SiteLimit { .. })) {
            self.note(Note::SiteLimit { limit: (self.written.len() - self.free_sites) as u64 })?;
        }
        self.site_of(call, role, (Box::default(), true), Box::default())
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
            Frame::Source(at) => FrameKey::Source(at.language, self.text(&at.function)?, self.text(&at.file)?, at.line),
        };
        let id = match (self.frames.get(&key), key) {
            (Some(&known), _) => return Ok(Some(known)),
            (None, _) if is_full => return Ok(None),
            (None, FrameKey::Native(module, offset)) => self.writer.native_frame(Some(module), offset)?,
            (None, FrameKey::Source(language, function, file, line)) => {
                self.writer.source_frame(language, function, file, line)?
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
