//! Reads a loaded module's dynamic tables. Every read is checked against its segments, and nothing allocates.

use std::ffi::CStr;

use object::elf::{self, Dyn64, DynamicTag, FileHeader64, GnuHashHeader, HashHeader, Rela64, RelocationType, Sym64};
use object::elf::{Verdaux, Verdef, Vernaux, Verneed, VersionIndex, Versym, VersymIndex};
use object::read::elf::NoteIterator;
use object::{LittleEndian as LE, Pod, U32, U64, pod};

/// The relocations that store a symbol's address: in data, in the GOT, and in a slot that may be bound lazily.
#[cfg(target_arch = "x86_64")]
const ADDRESS_RELOCATIONS: [RelocationType; 3] = [elf::R_X86_64_64, elf::R_X86_64_GLOB_DAT, elf::R_X86_64_JUMP_SLOT];
#[cfg(target_arch = "aarch64")]
const ADDRESS_RELOCATIONS: [RelocationType; 3] =
    [elf::R_AARCH64_ABS64, elf::R_AARCH64_GLOB_DAT, elf::R_AARCH64_JUMP_SLOT];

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

/// Most tables do not state their length, so their slices run on to the end of the segment.
pub struct Tables<'a> {
    base: usize,
    dynamic: &'a [Dyn64<LE>],
    strings: &'a [u8],
    symbols: &'a [Sym64<LE>],
    gnu_hash: &'a [u8],
    sysv_hash: &'a [u8],
    symbol_versions: &'a [Versym<LE>],
    defined_versions: &'a [u8],
    needed_versions: &'a [u8],
    relocations: [&'a [Rela64<LE>]; 2],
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
        let dynamic: &[Dyn64<LE>] = array(image.from(dynamic_address)?);
        let dynamic = dynamic.split(|entry| entry.d_tag.get(LE) == elf::DT_NULL).next()?;
        let value = |tag| values(dynamic, tag).next();
        // The loader adds the base to some entries in place, and not to others.
        let table = |tag| value(tag).and_then(|at| image.from(at).or_else(|| image.from(image.base.wrapping_add(at))));
        let relocations = |tag, size_tag| Some(array(table(tag)?.get(..value(size_tag)?)?));
        // The relative relocations come first, and name no symbol.
        let relative = value(elf::DT_RELACOUNT).unwrap_or(0);
        Some(Self {
            base: image.base,
            dynamic,
            strings: table(elf::DT_STRTAB)?,
            symbols: array(table(elf::DT_SYMTAB)?),
            gnu_hash: table(elf::DT_GNU_HASH).unwrap_or_default(),
            sysv_hash: table(elf::DT_HASH).unwrap_or_default(),
            symbol_versions: array(table(elf::DT_VERSYM).unwrap_or_default()),
            defined_versions: table(elf::DT_VERDEF).unwrap_or_default(),
            needed_versions: table(elf::DT_VERNEED).unwrap_or_default(),
            relocations: [
                relocations(elf::DT_RELA, elf::DT_RELASZ).and_then(|all| all.get(relative..)).unwrap_or_default(),
                relocations(elf::DT_JMPREL, elf::DT_PLTRELSZ).unwrap_or_default(),
            ],
        })
    }

    pub fn soname(&self) -> Option<&'a [u8]> {
        self.strings_tagged(elf::DT_SONAME).next()
    }

    pub fn needed(&self) -> impl Iterator<Item = &'a [u8]> {
        self.strings_tagged(elf::DT_NEEDED)
    }

    /// The default version of an exported symbol. `hash` is the name's [`gnu_hash`].
    pub fn lookup(&self, name: &[u8], hash: u32) -> Option<Symbol<'a>> {
        let defined = |index: usize| {
            let (symbol, version) = (self.symbols.get(index)?, self.version_of(index));
            let is_defined = symbol.st_shndx.get(LE) != elf::SHN_UNDEF && !version.is_hidden();
            if !is_defined || self.string(number(symbol.st_name))? != name {
                return None;
            }
            Some(Symbol {
                address: self.base.wrapping_add(symbol.st_value.get(LE) as usize),
                size: symbol.st_size.get(LE) as usize,
                is_function: symbol.st_type() == elf::STT_FUNC,
                version: self.defined_version(version.index()),
            })
        };
        if self.gnu_hash.is_empty() { self.search_sysv(name, defined) } else { self.search_gnu(hash, defined) }
    }

    /// The slots that hold the address of a symbol that `choose` knows. It gets the name with whatever follows its NUL.
    pub fn references<T>(&self, choose: impl Fn(&'a [u8]) -> Option<T>) -> impl Iterator<Item = (T, Reference<'a>)> {
        self.relocations.into_iter().flatten().filter_map(move |relocation| {
            let (kind, index) = (relocation.r_type(LE, false), relocation.r_sym(LE, false) as usize);
            if !ADDRESS_RELOCATIONS.contains(&kind) || relocation.r_addend.get(LE) != 0 {
                return None;
            }
            let symbol = self.symbols.get(index)?;
            let chosen = choose(self.strings.get(number(symbol.st_name)..)?)?;
            let version = self.version_of(index).index();
            let reference = Reference {
                slot: self.base.wrapping_add(relocation.r_offset.get(LE) as usize),
                version: self.needed_version(version).or_else(|| self.defined_version(version)),
                is_weak: symbol.st_bind() == elf::STB_WEAK,
                may_be_lazy: kind == ADDRESS_RELOCATIONS[2],
            };
            Some((chosen, reference))
        })
    }

    /// A Bloom filter, then buckets that lead to runs of hashes. The lowest bit of a hash marks the end of its run.
    fn search_gnu<T>(&self, hash: u32, accept: impl Fn(usize) -> Option<T>) -> Option<T> {
        let (header, rest) = pod::from_bytes::<GnuHashHeader<LE>>(self.gnu_hash).ok()?;
        let (filter, rest) = pod::slice_from_bytes::<U64<LE>>(rest, number(header.bloom_count)).ok()?;
        let (buckets, rest) = pod::slice_from_bytes::<U32<LE>>(rest, number(header.bucket_count)).ok()?;
        let hash = hash as usize;
        if filter.get((hash / 64).checked_rem(filter.len())?)?.get(LE) >> (hash % 64) & 1 == 0 {
            return None;
        }
        let first = number(*buckets.get(hash.checked_rem(buckets.len())?)?);
        if first == 0 {
            return None;
        }
        let run = array::<U32<LE>>(rest).get(first.checked_sub(number(header.symbol_base))?..)?;
        for (index, &link) in (first..).zip(run).take(LONGEST_CHAIN) {
            if number(link) | 1 == hash | 1
                && let Some(found) = accept(index)
            {
                return Some(found);
            }
            if number(link) & 1 == 1 {
                break;
            }
        }
        None
    }

    fn search_sysv<T>(&self, name: &[u8], accept: impl Fn(usize) -> Option<T>) -> Option<T> {
        let (header, rest) = pod::from_bytes::<HashHeader<LE>>(self.sysv_hash).ok()?;
        let (buckets, links) = array::<U32<LE>>(rest).split_at_checked(number(header.bucket_count))?;
        let first = buckets.get((elf::hash(name) as usize).checked_rem(buckets.len())?);
        let chain = std::iter::successors(first, |&&index| links.get(number(index))).map(|&index| number(index));
        chain.take_while(|&index| index != 0).take(LONGEST_CHAIN).find_map(accept)
    }

    fn version_of(&self, symbol: usize) -> VersymIndex {
        self.symbol_versions.get(symbol).map_or(elf::VER_NDX_LOCAL.into(), |version| version.0.get(LE))
    }

    fn defined_version(&self, index: VersionIndex) -> Option<&'a [u8]> {
        if !has_name(index) {
            return None;
        }
        let mut versions = linked::<Verdef<LE>>(self.defined_versions, |version| version.vd_next);
        let (version, bytes) = versions.find(|(version, _)| version.vd_ndx.get(LE) == index)?;
        let (names, _) = pod::from_bytes::<Verdaux<LE>>(bytes.get(number(version.vd_aux)..)?).ok()?;
        self.string(number(names.vda_name))
    }

    fn needed_version(&self, index: VersionIndex) -> Option<&'a [u8]> {
        if !has_name(index) {
            return None;
        }
        let files = linked::<Verneed<LE>>(self.needed_versions, |file| file.vn_next);
        let lists = files.filter_map(|(file, bytes)| bytes.get(number(file.vn_aux)..));
        let versions = lists.flat_map(|list| linked::<Vernaux<LE>>(list, |version| version.vna_next));
        let (version, _) = versions.take(LONGEST_CHAIN).find(|(version, _)| version.vna_other.get(LE) == index)?;
        self.string(number(version.vna_name))
    }

    fn strings_tagged(&self, tag: DynamicTag) -> impl Iterator<Item = &'a [u8]> {
        values(self.dynamic, tag).filter_map(|offset| self.string(offset))
    }

    fn string(&self, offset: usize) -> Option<&'a [u8]> {
        CStr::from_bytes_until_nul(self.strings.get(offset..)?).ok().map(CStr::to_bytes)
    }
}

/// `object` has this too, but not for use in a constant.
pub const fn gnu_hash(name: &[u8]) -> u32 {
    let (mut hash, mut index) = (5381_u32, 0);
    while index < name.len() {
        hash = hash.wrapping_mul(33).wrapping_add(name[index] as u32);
        index += 1;
    }
    hash
}

/// The build id among a segment of notes.
pub fn build_id(notes: &[u8], alignment: usize) -> Option<&[u8]> {
    let mut notes = NoteIterator::<FileHeader64<LE>>::new(LE, alignment.clamp(4, 8) as u64, notes).ok()?;
    while let Some(note) = notes.next().ok()? {
        if note.name() == elf::ELF_NOTE_GNU && note.n_type(LE) == elf::NT_GNU_BUILD_ID {
            return Some(note.desc());
        }
    }
    None
}

fn values(dynamic: &[Dyn64<LE>], tag: DynamicTag) -> impl Iterator<Item = usize> {
    dynamic.iter().filter(move |entry| entry.d_tag.get(LE) == tag).map(|entry| entry.d_val.get(LE) as usize)
}

fn has_name(index: VersionIndex) -> bool {
    index != elf::VER_NDX_LOCAL && index != elf::VER_NDX_GLOBAL
}

/// A list in which each entry gives the distance to the next, or 0. Each comes with the bytes from its own start on.
fn linked<T: Pod>(first: &[u8], distance: fn(&T) -> U32<LE>) -> impl Iterator<Item = (&T, &[u8])> {
    let entry = |bytes| Some((pod::from_bytes::<T>(bytes).ok()?.0, bytes));
    std::iter::successors(entry(first), move |&(last, bytes)| match number(distance(last)) {
        0 => None,
        step => entry(bytes.get(step..)?),
    })
}

/// As many whole entries as the bytes hold. The structs of `object` need no alignment.
fn array<T: Pod>(bytes: &[u8]) -> &[T] {
    pod::slice_from_bytes(bytes, bytes.len() / size_of::<T>()).map_or(&[], |(entries, _)| entries)
}

fn number(field: U32<LE>) -> usize {
    field.get(LE) as usize
}
