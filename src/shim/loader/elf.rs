//! Reads a loaded module's dynamic tables. Every read is checked against its segments, and nothing allocates.

use std::ffi::CStr;

const DT_NEEDED: usize = 1;
const DT_PLTRELSZ: usize = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_SONAME: usize = 14;
const DT_JMPREL: usize = 23;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const DT_VERSYM: usize = 0x6fff_fff0;
const DT_RELACOUNT: usize = 0x6fff_fff9;
const DT_VERDEF: usize = 0x6fff_fffc;
const DT_VERNEED: usize = 0x6fff_fffe;

/// The relocations that store a symbol's address: in data, in the GOT, and in a slot that may be bound lazily.
#[cfg(target_arch = "x86_64")]
const ADDRESS_RELOCATIONS: [u32; 3] = [1, 6, 7];
#[cfg(target_arch = "aarch64")]
const ADDRESS_RELOCATIONS: [u32; 3] = [257, 1025, 1026];

const SYMBOL_BYTES: usize = 24;
const RELOCATION_BYTES: usize = 24;
const HIDDEN_VERSION: u16 = 0x8000;
/// Ends a walk along a damaged chain.
const LONGEST_CHAIN: usize = 1 << 12;

/// A module's readable segments, each with its address.
#[derive(Default)]
pub struct Image<'a> {
    pub base: usize,
    pub segments: [(usize, &'a [u8]); 12],
}

impl<'a> Image<'a> {
    /// From this address to the end of its segment.
    pub fn from(&self, address: usize) -> Option<&'a [u8]> {
        self.segments
            .iter()
            .find_map(|(start, bytes)| bytes.get(address.checked_sub(*start)?..).filter(|b| !b.is_empty()))
    }
}

pub struct Tables<'a> {
    base: usize,
    dynamic: &'a [u8],
    strings: &'a [u8],
    symbols: &'a [u8],
    gnu_hash: &'a [u8],
    sysv_hash: &'a [u8],
    symbol_versions: &'a [u8],
    defined_versions: &'a [u8],
    needed_versions: &'a [u8],
    relocations: [&'a [u8]; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    pub address: usize,
    pub size: usize,
    pub is_function: bool,
    pub version: Option<&'a [u8]>,
}

pub struct Reference<'a> {
    pub slot: usize,
    pub version: Option<&'a [u8]>,
    pub is_weak: bool,
    pub may_be_lazy: bool,
}

impl<'a> Tables<'a> {
    pub fn new(image: &Image<'a>, dynamic_address: usize) -> Option<Self> {
        let dynamic = image.from(dynamic_address)?;
        let value = |tag| entries(dynamic).find(|entry| entry.0 == tag).map(|entry| entry.1);
        // The loader adds the base to some entries in place, and not to others.
        let table = |tag| value(tag).and_then(|at| image.from(at).or_else(|| image.from(image.base.wrapping_add(at))));
        let sized = |tag, size_tag| table(tag)?.get(..value(size_tag)?);
        let relative = value(DT_RELACOUNT).unwrap_or(0).saturating_mul(RELOCATION_BYTES);
        Some(Self {
            base: image.base,
            dynamic,
            strings: table(DT_STRTAB)?,
            symbols: table(DT_SYMTAB)?,
            gnu_hash: table(DT_GNU_HASH).unwrap_or_default(),
            sysv_hash: table(DT_HASH).unwrap_or_default(),
            symbol_versions: table(DT_VERSYM).unwrap_or_default(),
            defined_versions: table(DT_VERDEF).unwrap_or_default(),
            needed_versions: table(DT_VERNEED).unwrap_or_default(),
            relocations: [
                sized(DT_RELA, DT_RELASZ).and_then(|all| all.get(relative..)).unwrap_or_default(),
                sized(DT_JMPREL, DT_PLTRELSZ).unwrap_or_default(),
            ],
        })
    }

    pub fn soname(&self) -> Option<&'a [u8]> {
        self.strings_tagged(DT_SONAME).next()
    }

    pub fn needed(&self) -> impl Iterator<Item = &'a [u8]> {
        self.strings_tagged(DT_NEEDED)
    }

    /// The default version of an exported symbol. `hash` is the name's [`gnu_hash`].
    pub fn lookup(&self, name: &[u8], hash: u32) -> Option<Symbol<'a>> {
        let defined = |index: usize| {
            let symbol = self.symbols.get(index.checked_mul(SYMBOL_BYTES)?..)?;
            let version = half(self.symbol_versions, index * 2).unwrap_or(0);
            let is_defined = half(symbol, 6)? != 0 && version & HIDDEN_VERSION == 0;
            (is_defined && self.string(word(symbol, 0)?)? == name).then_some(())?;
            Some(Symbol {
                address: self.base.wrapping_add(long(symbol, 8)?),
                size: long(symbol, 16)?,
                is_function: symbol[4] & 0xf == 2,
                version: self.defined_version(version),
            })
        };
        if self.gnu_hash.is_empty() { self.search_sysv(name, defined) } else { self.search_gnu(hash, defined) }
    }

    /// The slots that hold the address of a symbol that `choose` knows. It gets the name with whatever follows its NUL.
    pub fn references<T>(&self, choose: impl Fn(&'a [u8]) -> Option<T>) -> impl Iterator<Item = (T, Reference<'a>)> {
        let relocations = self.relocations.into_iter().flat_map(|table| table.as_chunks::<RELOCATION_BYTES>().0);
        relocations.filter_map(move |relocation| {
            let (kind, index) = (word(relocation, 8)? as u32, word(relocation, 12)?);
            (ADDRESS_RELOCATIONS.contains(&kind) && long(relocation, 16)? == 0).then_some(())?;
            let symbol = self.symbols.get(index * SYMBOL_BYTES..)?;
            let chosen = choose(self.strings.get(word(symbol, 0)?..)?)?;
            let version = half(self.symbol_versions, index * 2).unwrap_or(0) & !HIDDEN_VERSION;
            let reference = Reference {
                slot: self.base.wrapping_add(long(relocation, 0)?),
                version: self.needed_version(version).or_else(|| self.defined_version(version)),
                is_weak: symbol.get(4)? >> 4 == 2,
                may_be_lazy: kind == ADDRESS_RELOCATIONS[2],
            };
            Some((chosen, reference))
        })
    }

    fn search_gnu<T>(&self, hash: u32, accept: impl Fn(usize) -> Option<T>) -> Option<T> {
        let (table, hash) = (self.gnu_hash, hash as usize);
        let (buckets, first_symbol, filter_words) = (word(table, 0)?, word(table, 4)?, word(table, 8)?);
        let filter = long(table, 16 + 8 * (hash / 64).checked_rem(filter_words)?)?;
        (filter >> (hash % 64) & 1 == 1).then_some(())?;
        let buckets_start = 16 + 8 * filter_words;
        let first = word(table, buckets_start + 4 * hash.checked_rem(buckets)?).filter(|&index| index != 0)?;
        for index in first..first + LONGEST_CHAIN {
            let link = word(table, buckets_start + 4 * (buckets + index.checked_sub(first_symbol)?))?;
            if let Some(found) = (link | 1 == hash | 1).then(|| accept(index)).flatten() {
                return Some(found);
            }
            (link & 1 == 0).then_some(())?;
        }
        None
    }

    fn search_sysv<T>(&self, name: &[u8], accept: impl Fn(usize) -> Option<T>) -> Option<T> {
        let hash = name.iter().fold(0_usize, |hash, &byte| {
            let hash = (hash << 4) + usize::from(byte);
            (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
        });
        let (table, buckets) = (self.sysv_hash, word(self.sysv_hash, 0)?);
        let first = word(table, 8 + 4 * hash.checked_rem(buckets)?);
        let chain = std::iter::successors(first, |index| word(table, 8 + 4 * (buckets + index)));
        chain.take_while(|&index| index != 0).take(LONGEST_CHAIN).find_map(accept)
    }

    fn defined_version(&self, index: u16) -> Option<&'a [u8]> {
        let version = linked(self.defined_versions, 16).find(|entry| index > 1 && half(entry, 4) == Some(index))?;
        self.string(word(version, word(version, 12)?)?)
    }

    fn needed_version(&self, index: u16) -> Option<&'a [u8]> {
        let files = linked(self.needed_versions, 12).filter_map(|file| file.get(word(file, 8)?..));
        let mut versions = files.flat_map(|first| linked(first, 12)).take(LONGEST_CHAIN);
        self.string(word(versions.find(|entry| index > 1 && half(entry, 6) == Some(index))?, 8)?)
    }

    fn strings_tagged(&self, tag: usize) -> impl Iterator<Item = &'a [u8]> {
        entries(self.dynamic).filter(move |entry| entry.0 == tag).filter_map(|entry| self.string(entry.1))
    }

    fn string(&self, offset: usize) -> Option<&'a [u8]> {
        CStr::from_bytes_until_nul(self.strings.get(offset..)?).ok().map(CStr::to_bytes)
    }
}

pub const fn gnu_hash(name: &[u8]) -> u32 {
    let (mut hash, mut index) = (5381_u32, 0);
    while index < name.len() {
        hash = hash.wrapping_mul(33).wrapping_add(name[index] as u32);
        index += 1;
    }
    hash
}

/// The build id among a segment of notes.
pub fn build_id(mut notes: &[u8], alignment: usize) -> Option<&[u8]> {
    let alignment = alignment.clamp(4, 8);
    loop {
        let (name_bytes, content_bytes) = (word(notes, 0)?, word(notes, 4)?);
        let content = (12 + name_bytes).next_multiple_of(alignment);
        if word(notes, 8)? == 3 && notes.get(12..12 + name_bytes)? == b"GNU\0" {
            return notes.get(content..content + content_bytes);
        }
        notes = notes.get((content + content_bytes).next_multiple_of(alignment)..)?;
    }
}

fn entries(dynamic: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let pairs = dynamic.as_chunks::<16>().0.iter().map_while(|entry| Some((long(entry, 0)?, long(entry, 8)?)));
    pairs.take_while(|entry| entry.0 != 0)
}

/// A list in which each entry holds, at `link`, the distance to the next.
fn linked(first: &[u8], link: usize) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(first), move |entry| entry.get(word(entry, link).filter(|&step| step != 0)?..))
}

fn half(bytes: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

fn long(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(usize::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
