//! A stack as it is captured, before its frames are written to a record and become ids.

use std::sync::Arc;

use crate::{Language, Module};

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

impl Frame {
    pub fn is_interpreter(&self) -> bool {
        matches!(self, Self::Native { module, .. } if module.is_interpreter)
    }
}
