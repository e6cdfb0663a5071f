//! Reads the calling thread's own Python frames. They cannot change while it is in our hook, so no GIL is needed.

use std::hash::BuildHasher;
use std::num::NonZero;

use culeak_record::Language;
use foldhash::fast::FixedState;

use super::layout::{BYTES_CONTENT, Entry, LENGTH, Layout, OBJECT_TYPE, STRING_STATE};
use super::lines::line_at;
use crate::guest::{SPREAD, mix};
use culeak_record::captured::SourceFrame;

#[derive(Clone, Copy)]
pub struct Frames<'a> {
    layout: &'a Layout,
    code_type: usize,
    next: usize,
}

pub enum Item<'a> {
    Frame(PythonFrame<'a>),
    /// The frames so far were run by a native call of the interpreter, whose frame holds this address.
    Dummy(usize),
}

pub struct PythonFrame<'a> {
    layout: &'a Layout,
    frame: usize,
    /// The code object, moved past what a free-threaded build adds.
    code: usize,
}

/// Only for fields, as the layout gives them, of objects that a live frame keeps alive.
#[inline]
fn field<T: Copy>(object: usize, offset: usize) -> T {
    // SAFETY: every address in this file is reached from the thread state that `Frames::of` was promised.
    unsafe { (object.wrapping_add(offset) as *const T).read_volatile() }
}

#[inline]
fn content(start: usize, bytes: usize) -> &'static [u8] {
    // SAFETY: as for `field`. Strings and `bytes` never change, and the slice is used before the hook returns.
    unsafe { std::slice::from_raw_parts(start as *const u8, bytes) }
}

#[inline]
fn is_dummy(frame: usize, owner: usize) -> bool {
    field::<u8>(frame, owner) >= 3
}

impl<'a> Frames<'a> {
    /// # Safety
    /// `state` must be the calling thread's `PyThreadState`, in an interpreter with this layout.
    #[inline]
    pub unsafe fn of(state: usize, layout: &'a Layout, code_type: usize) -> Self {
        let first: usize = field(state, layout.innermost.0);
        let next = layout.innermost.1.filter(|_| first != 0).map_or(first, |offset| field(first, offset));
        Self { layout, code_type, next }
    }

    /// Of the first so many items. It differs between any two places in any code, also where a new code object has an old
    /// one's address.
    #[inline]
    pub fn fingerprint(self, items: usize, seed: u64) -> u64 {
        self.hash_versions(items, seed).unwrap_or_else(|| self.hash_contents(items, seed))
    }

    /// `None` if a code object has no version. It reads one cache line of each, since the interpreter has left them cold. The
    /// tested Pythons, which alone have a `code_version`, run nothing but code objects.
    #[inline(always)]
    fn hash_versions(self, items: usize, mut hash: u64) -> Option<u64> {
        let Layout { code_version: Some(version), entry: Entry::Dummy(owner), instruction, previous, .. } =
            *self.layout
        else {
            return None;
        };
        let mut frame = self.next;
        for _ in 0..items {
            if frame == 0 {
                break;
            }
            if !is_dummy(frame, owner) {
                let version = u64::from(NonZero::new(field::<u32>(self.code_of(frame)?, version))?.get());
                hash = mix(hash, version.wrapping_mul(SPREAD) ^ field::<u64>(frame, instruction));
            }
            frame = field(frame, previous);
        }
        Some(hash)
    }

    /// Moved past what a free-threaded build adds. From 3.14 the low bits of a reference are tags.
    #[inline]
    fn code_of(&self, frame: usize) -> Option<usize> {
        Some(NonZero::new(field::<usize>(frame, self.layout.code) & !3)?.get().wrapping_add(self.layout.head))
    }

    #[inline(never)]
    fn hash_contents(self, items: usize, seed: u64) -> u64 {
        self.take(items).fold(seed, |hash, item| match item {
            Item::Frame(frame) => mix(hash, frame.hash_of_place()),
            Item::Dummy(_) => hash,
        })
    }
}

impl<'a> Iterator for Frames<'a> {
    type Item = Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<Item<'a>> {
        let (layout, frame) = (self.layout, Some(self.next).filter(|&frame| frame != 0)?);
        self.next = field(frame, layout.previous);
        if matches!(layout.entry, Entry::Dummy(owner) if is_dummy(frame, owner)) {
            return Some(Item::Dummy(frame));
        }
        let code = self.code_of(frame)?;
        (field::<usize>(code, OBJECT_TYPE) == self.code_type).then_some(Item::Frame(PythonFrame {
            layout,
            frame,
            code,
        }))
    }
}

impl PythonFrame<'_> {
    fn hash_of_place(&self) -> u64 {
        let (file, name) = (self.string(self.layout.file).1, self.string(self.layout.name).1);
        FixedState::default().hash_one((file, name, self.first_line(), self.line_table(), self.offset()))
    }

    /// Whether the native call of the interpreter that runs this frame was made for it.
    pub fn is_entry(&self) -> bool {
        match self.layout.entry {
            Entry::OneEach => true,
            Entry::Flag(offset) => field::<u8>(self.frame, offset) != 0,
            Entry::Dummy(_) => false,
        }
    }

    /// `None` for the frame that Python 3.13 puts around `__init__`, which has its name for a file.
    pub fn source(&self) -> Option<SourceFrame> {
        let (function, file) = (self.text(self.layout.name), self.text(self.layout.file));
        let line = match usize::try_from(self.offset()) {
            Ok(offset) => line_at(self.layout.minor, self.line_table(), self.first_line(), offset),
            Err(_) => self.first_line().try_into().ok(),
        };
        (line.is_some() || function != file).then_some(SourceFrame { language: Language::Python, function, file, line })
    }

    /// In bytes, and negative before the first instruction.
    fn offset(&self) -> isize {
        let Layout { minor, instruction, bytecode, copies, .. } = *self.layout;
        if minor <= 10 {
            return field::<i32>(self.frame, instruction) as isize * if minor == 10 { 2 } else { 1 };
        }
        let copy = copies.map(|(index, array)| (field::<u32>(self.frame, index) as usize, array));
        let start = match copy {
            Some((index @ 1.., array)) => field(field(self.code, array), 8 + 8 * index),
            _ => self.code + bytecode,
        };
        field::<usize>(self.frame, instruction).wrapping_sub(start) as isize
    }

    fn first_line(&self) -> i32 {
        field(self.code, self.layout.first_line)
    }

    fn line_table(&self) -> &[u8] {
        let table = field::<usize>(self.code, self.layout.line_table) + self.layout.head;
        content(table + BYTES_CONTENT, field(table, LENGTH))
    }

    /// The bytes of each character, and the characters, of the string at this offset in the code object.
    fn string(&self, offset: usize) -> (usize, &[u8]) {
        let string = field::<usize>(self.code, offset) + self.layout.head;
        let state = field::<u32>(string, STRING_STATE) >> self.layout.kind_shift;
        let (width, is_compact, is_ascii) = (state as usize & 7, state & 8 != 0, state & 16 != 0);
        let (ascii_head, other_head) = self.layout.string_heads;
        let start = match (is_compact, is_ascii) {
            (true, true) => string + ascii_head,
            (true, false) => string + other_head,
            (false, _) => field(string, other_head),
        };
        (width.max(1), if start == 0 { &[] } else { content(start, width * field::<usize>(string, LENGTH)) })
    }

    fn text(&self, offset: usize) -> String {
        let (width, bytes) = self.string(offset);
        let points =
            bytes.chunks(width).map(|bytes| bytes.iter().rfold(0, |point, &byte| point << 8 | u32::from(byte)));
        points.map(|point| char::from_u32(point).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}
