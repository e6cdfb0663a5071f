//! A frame with its names.

use std::sync::Arc;

use culeak_record::Language;

use crate::words::{base_name, shorten};

/// Whose code a frame is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    User,
    Library,
    /// The native code of Python or Julia.
    Interpreter,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub language: Language,
    pub function: Option<Arc<str>>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    pub module: Option<Arc<str>>,
    /// The call's address in the module's ELF file.
    pub offset: Option<u64>,
    pub owner: Owner,
    /// When the module was written, in nanoseconds since 1970.
    pub built_at: Option<u64>,
}

impl Location {
    pub const UNKNOWN: Self = Self {
        language: Language::Native,
        function: None,
        file: None,
        line: None,
        module: None,
        offset: None,
        owner: Owner::Library,
        built_at: None,
    };

    pub(crate) fn function(&self) -> &str {
        self.function.as_deref().unwrap_or_default()
    }

    pub(crate) fn file(&self) -> &str {
        self.file.as_deref().unwrap_or_default()
    }

    pub(crate) fn module(&self) -> &str {
        self.module.as_deref().unwrap_or_default()
    }

    /// Such as `train.py:15`, or `libmodel.so+0x1a2b`.
    pub fn brief(&self) -> String {
        match (&self.file, &self.function) {
            (None, Some(function)) => format!("{} ({})", shorten(function, 60), base_name(self.module())),
            _ => self.position(base_name(self.file())),
        }
    }

    /// Such as `src/train.py:15 in main`, for a process that started in `directory`.
    pub fn describe(&self, directory: &str) -> String {
        let file = self.file();
        let inside_package = file.rsplit_once("-packages/").map(|(_, rest)| rest);
        let below = || file.strip_prefix(directory).filter(|_| !directory.is_empty())?.strip_prefix('/');
        let position = self.position(inside_package.or_else(below).unwrap_or(file));
        match &self.function {
            Some(function) if self.language == Language::Julia => {
                format!("{position} in {}", super::julia::readable(function))
            }
            Some(function) => format!("{position} in {}", shorten(function, 120)),
            None => position,
        }
    }

    fn position(&self, file: &str) -> String {
        match (self.line, self.offset) {
            (Some(line), _) => format!("{file}:{line}"),
            _ if !file.is_empty() => file.to_owned(),
            (None, Some(offset)) => format!("{}+{offset:#x}", base_name(self.module())),
            (None, None) => "unknown code".to_owned(),
        }
    }

    /// A suppression pattern for this frame.
    pub(crate) fn pattern(&self) -> String {
        match (self.line, &self.function) {
            (Some(line), _) => format!("{}:{line}$", base_name(self.file())),
            (None, Some(function)) => format!("^{function}$"),
            (None, None) => base_name(self.module()).to_owned(),
        }
    }

    /// The same in every run and build: it holds no address and no folder.
    pub(crate) fn key(&self) -> Digest {
        // nvcc's temporary files have its pid in their names.
        let file = Some(base_name(self.file())).filter(|file| !file.starts_with("tmpxft_"));
        let module = if self.function.is_none() { base_name(self.module()) } else { "" };
        let line = file.and(self.line).unwrap_or(0);
        Digest::NEW.text(self.function()).text(file.unwrap_or_default()).text(module).number(line.into())
    }

    /// The same for one place in every process of a run. Without a line, only its offset tells it from the function's others.
    pub(crate) fn key_for_merging(&self) -> Digest {
        if self.line.is_some() { self.key() } else { self.key().number(self.offset.unwrap_or(0)) }
    }

    /// Equal for two frames that a reader of the report could not tell apart.
    pub(crate) fn identity(&self) -> Digest {
        match self.line {
            Some(line) => Digest::NEW.text(self.function()).text(self.file()).number(line.into()),
            None => self.key().text(self.module()).text(self.file()).number(self.offset.unwrap_or(0)),
        }
    }
}

/// FNV-1a, with a number taken in one step. Keys are compared across releases, which the standard hashers do not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(pub u64);

impl Digest {
    pub const NEW: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes()).bytes(&[0xff])
    }

    pub fn number(self, number: u64) -> Self {
        let mixed = (self.0 ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(mixed ^ (mixed >> 32))
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        Self(bytes.iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)))
    }
}
