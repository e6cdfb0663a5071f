//! What we keep of a loaded module. It is copied out at load time, so that nothing later reads a module that has gone.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use libc::{PF_W, PF_X, PT_GNU_EH_FRAME, PT_GNU_RELRO, PT_LOAD, PT_NOTE, PT_TLS};

use super::elf::{self, Tables};
use super::listing::Listed;
use super::names::{self, Name};

pub struct Module {
    /// Never given to another module, even one at the same address.
    pub serial: u64,
    /// As the loader has it: empty for the executable, and perhaps relative.
    pub name: Box<[u8]>,
    pub soname: Option<Box<[u8]>>,
    pub needed: Vec<Box<[u8]>>,
    pub build_id: Option<Box<[u8]>>,
    pub base: usize,
    pub span: Range<usize>,
    pub code: Range<usize>,
    /// From `.eh_frame_hdr`, and the whole segments that `.eh_frame` may lie in.
    pub unwind_header: Option<Range<usize>>,
    pub readable: Vec<Range<usize>>,
    pub writable: Vec<Range<usize>>,
    /// Writable until it was relocated.
    pub protected: Range<usize>,
    pub thread_locals: Option<ThreadLocals>,
    /// Loaded with the program, and so in the global scope for good.
    pub is_initial: bool,
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
    /// Variants of hooked functions that it imports and we do not know, with their slots.
    pub unknown_imports: Vec<(String, usize)>,
    pub is_redirected: AtomicBool,
}

pub struct ThreadLocals {
    /// In each thread's table.
    pub index: usize,
    pub bytes: usize,
}

pub struct Definition {
    pub name: &'static Name,
    pub range: Range<usize>,
    pub is_function: bool,
    pub version: Option<Box<[u8]>>,
}

pub struct Import {
    pub name: &'static Name,
    pub slot: usize,
    pub version: Option<Box<[u8]>>,
    pub is_weak: bool,
    pub may_be_lazy: bool,
    /// What the slot means if it comes to be bound to our export, or 0.
    pub meaning: AtomicUsize,
}

impl Module {
    pub(super) fn read(listed: &Listed, is_initial: bool) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let segments = |flags: u32| {
            listed.headers_of(PT_LOAD).filter(move |header| header.p_flags & flags == flags).map(|h| listed.range(h))
        };
        let hull = |flags| segments(flags).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
        let only = |kind| listed.headers_of(kind).next().map(|header| listed.range(header));
        let mut module = Self {
            serial: SERIALS.fetch_add(1, Relaxed),
            name: listed.name.into(),
            soname: None,
            needed: Vec::new(),
            build_id: build_id(listed).map(Box::from),
            base: listed.base,
            span: hull(0),
            code: hull(PF_X),
            unwind_header: only(PT_GNU_EH_FRAME),
            readable: segments(libc::PF_R).collect(),
            writable: segments(PF_W).collect(),
            protected: only(PT_GNU_RELRO).unwrap_or_default(),
            thread_locals: only(PT_TLS)
                .map(|range| ThreadLocals { index: listed.thread_local_index, bytes: range.len() }),
            is_initial,
            definitions: Vec::new(),
            imports: Vec::new(),
            unknown_imports: Vec::new(),
            is_redirected: AtomicBool::new(false),
        };
        if let Some(tables) = listed.tables().filter(|_| !module.is_ours()) {
            module.read_tables(&tables);
        }
        module
    }

    fn read_tables(&mut self, tables: &Tables) {
        self.soname = tables.soname().map(Box::from);
        self.needed = tables.needed().map(Box::from).collect();
        self.definitions.extend(names::all().iter().filter_map(|name| {
            let symbol = tables.lookup(name.text.as_bytes(), name.hash)?;
            let range = symbol.address..symbol.address.wrapping_add(symbol.size);
            Some(Definition { name, range, is_function: symbol.is_function, version: symbol.version.map(Box::from) })
        }));
        for (text, reference) in tables.references(names::candidate) {
            match names::find(text) {
                Some(name) => self.imports.push(Import {
                    name,
                    slot: reference.slot,
                    version: reference.version.map(Box::from),
                    is_weak: reference.is_weak,
                    may_be_lazy: reference.may_be_lazy,
                    meaning: AtomicUsize::new(0),
                }),
                None if names::is_unknown_variant(text) && self.soname.as_deref().is_none_or(|s| !is_driver(s)) => {
                    self.unknown_imports.push((text.into(), reference.slot));
                }
                None => {}
            }
        }
    }

    pub(super) fn is_still(&self, listed: &Listed, after_unloading: bool) -> bool {
        self.base == listed.base
            && *self.name == *listed.name
            && (!after_unloading || self.build_id.as_deref() == build_id(listed))
    }

    /// The kernel leaves gaps between the segments of the executable and of the loader, where other modules can land.
    pub fn holds(&self, address: usize) -> bool {
        let is_in = |range: &Range<usize>| range.contains(&address);
        is_in(&self.span) && (is_in(&self.code) || self.readable.iter().any(is_in))
    }

    pub fn is_ours(&self) -> bool {
        self.code.contains(&(Self::is_ours as *const () as usize))
    }

    /// The soname or, lacking one, the file's name. A library may be loaded from anywhere.
    pub fn title(&self) -> &[u8] {
        self.soname.as_deref().unwrap_or_else(|| self.file_name())
    }

    pub fn is_driver(&self) -> bool {
        is_driver(self.title())
    }

    pub fn answers_to(&self, needed: &[u8]) -> bool {
        self.title() == needed || self.file_name() == needed || *self.name == *needed
    }

    pub fn definition(&self, name: &str) -> Option<&Definition> {
        self.definitions.iter().find(|definition| definition.name.text == name)
    }

    pub fn address_of(&self, name: &str) -> Option<usize> {
        self.definition(name).map(|definition| definition.range.start)
    }

    fn file_name(&self) -> &[u8] {
        self.name.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }
}

fn is_driver(title: &[u8]) -> bool {
    title.starts_with(b"libcuda.so")
}

fn build_id<'a>(listed: &Listed<'a>) -> Option<&'a [u8]> {
    let image = listed.image();
    listed.headers_of(PT_NOTE).find_map(|header| {
        let notes = image.from(listed.range(header).start)?.get(..header.p_filesz as usize)?;
        elf::build_id(notes, header.p_align as usize)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_between_segments_is_not_the_modules() {
        let segment = |p_vaddr, p_flags| libc::Elf64_Phdr {
            p_type: PT_LOAD,
            p_flags,
            p_offset: 0,
            p_vaddr,
            p_paddr: 0,
            p_filesz: 0,
            p_memsz: 0x1000,
            p_align: 0x20_0000,
        };
        let headers = [segment(0, libc::PF_R | PF_X), segment(0x20_0000, libc::PF_R | PF_W)];
        let module = Module::read(
            &Listed { name: b"", base: 0x40_0000, headers: &headers, changes: (0, 0), thread_local_index: 0 },
            true,
        );
        assert_eq!([0x40_0000, 0x50_0000, 0x60_0fff].map(|address| module.holds(address)), [true, false, true]);
    }
}
