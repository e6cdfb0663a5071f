//! What the scan knows of glibc's `malloc`.
//!
//! Small blocks lie end to end in segments: the one that `brk` gives, and those of the other threads' arenas, which are
//! aligned to 64 MiB. The word before each block has its size, and a flag that says whether the block before it is in use.
//!
//! ```text
//!  │ size │ block …… │ size │ block …… │ size │ the top, which is free …… │
//! ```
//!
//! A block that waits in a thread's cache or in a fast bin is free without that flag, so those lists are followed too. A large
//! block has a mapping to itself. None of this is promised, so each step is checked, and where one fails the memory is left to
//! count as a plain mapping.

use std::ops::Range;

use super::memory::{Backing, Memory, WORD};
use crate::guest::page_bytes;

pub const ALIGNMENT: usize = 2 * WORD;
/// The lists name a block by its chunk, which starts this far before it.
const HEADER: usize = 2 * WORD;
const SMALLEST_CHUNK: usize = 32;
const PREVIOUS_IN_USE: usize = 1;
const MAPPED: usize = 2;
const FLAGS: usize = 7;
const ARENA_SEGMENT: usize = 64 << 20;
const FAST_BINS: usize = 10;

pub struct Extent {
    /// From the first block to the end of the segment.
    pub blocks: Range<usize>,
    /// What comes before the blocks. The first segment of an arena has its bins there.
    pub preamble: Range<usize>,
}

pub fn segments(memory: &mut Memory) -> Vec<Extent> {
    let of_backing = |backing| memory.regions.iter().filter(move |region| region.backing == backing);
    // Locking a block's pages, or giving advice on them, cuts the mapping up.
    let main = of_backing(Backing::Break).map(|region| region.range.clone()).reduce(|all, next| all.start..next.end);
    let aligned =
        |range: &Range<usize>| (range.start.next_multiple_of(ARENA_SEGMENT)..range.end).step_by(ARENA_SEGMENT);
    let starts: Vec<usize> = of_backing(Backing::Anonymous).flat_map(|region| aligned(&region.range)).collect();
    let mut extents: Vec<Extent> = starts.into_iter().filter_map(|start| arena_segment(memory, start)).collect();
    if let Some(Range { start, end }) = main {
        // Without random addresses, the mapping may begin with the program's zeroed globals.
        let start =
            first_break().filter(|first| (start..end).contains(first)).unwrap_or(start).next_multiple_of(ALIGNMENT);
        extents.push(Extent { blocks: start + HEADER..end, preamble: start..start + HEADER });
    }
    extents.sort_by_key(|extent| extent.blocks.start);
    extents
}

fn first_break() -> Option<usize> {
    /// Counted from the first field after the program's name.
    const START_BRK: usize = 44;
    let stat = std::fs::read("/proc/self/stat").ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_ascii_whitespace().nth(START_BRK)?.parse().ok()
}

fn arena_segment(memory: &mut Memory, start: usize) -> Option<Extent> {
    memory.first_touched(start..start + WORD)?;
    let [arena, _previous, bytes, writable_bytes] = memory.words_at(start)?;
    let is_size = |bytes: usize| bytes != 0 && bytes.is_multiple_of(page_bytes());
    let own_bytes = arena % ARENA_SEGMENT;
    if !(matches!(own_bytes, 32 | 48) && is_size(bytes) && (bytes..=ARENA_SEGMENT).contains(&writable_bytes)) {
        return None;
    }
    let mut chunk = start + own_bytes;
    if chunk == arena {
        // An arena's length differs between versions. It has 2 KiB of bins, and ends with its size and its greatest size.
        let mut ends_arena = |end: &usize| {
            let sizes = [end - 2 * WORD, end - WORD].map(|at| memory.word(at).unwrap_or(0));
            sizes.iter().all(|&size| is_size(size) && size >= bytes) && sizes[0] <= sizes[1]
        };
        chunk = (arena + 2096..arena + 2560).step_by(WORD).find(&mut ends_arena)?.next_multiple_of(ALIGNMENT);
    }
    Some(Extent { blocks: chunk + HEADER..start + bytes, preamble: start..chunk + HEADER })
}

pub enum Found {
    Block {
        next: usize,
        is_in_use: bool,
    },
    /// The free space that ends a segment.
    Top {
        end: usize,
    },
    Nonsense,
}

/// What starts at an address that the blocks before it lead to.
pub fn block_at(memory: &mut Memory, start: usize, segment_end: usize) -> Found {
    let header = memory.word(start - WORD).unwrap_or(0);
    let size = header & !FLAGS;
    if header & MAPPED != 0 || size == 0 || !size.is_multiple_of(ALIGNMENT) || size > segment_end - start + HEADER {
        return Found::Nonsense;
    }
    let next = start + size;
    let next_header = if next <= segment_end { memory.word(next - WORD).unwrap_or(0) } else { 0 };
    match next_header & !FLAGS {
        0 => Found::Top { end: next - HEADER },
        _ => Found::Block { next, is_in_use: next_header & PREVIOUS_IN_USE != 0 },
    }
}

/// The block that has a mapping to itself, if a page that starts with these words starts one.
pub fn mapped_block(page: usize, [offset, header]: [usize; 2]) -> Option<Range<usize>> {
    // From 2.43 on, the size leaves out the header, and the offset has a flag for huge pages.
    let size = header & !FLAGS;
    let bytes = [size, size.checked_add(HEADER)?].into_iter().find(|bytes| bytes.is_multiple_of(page_bytes()))?;
    let end = page.checked_add(bytes)?;
    (offset <= 1 && header & FLAGS == MAPPED && size != 0).then_some(page + HEADER..end)
}

/// Blocks that are free, each of which leads to the next.
pub struct FreeList {
    pub first: usize,
    /// Of each block's usable part.
    pub bytes: usize,
    /// How far before a block its link points.
    bias: usize,
}

impl FreeList {
    fn new(link: usize, bin: usize, bias: usize) -> Self {
        Self { first: link.wrapping_add(bias), bytes: SMALLEST_CHUNK + bin * ALIGNMENT - WORD, bias }
    }

    /// What the link in a block may mean: from 2.32 on, it is mixed with its own address.
    pub fn after(&self, memory: &mut Memory, block: usize) -> [usize; 2] {
        let link = memory.word(block).unwrap_or(0);
        [link ^ (block >> 12), link].map(|link| link.wrapping_add(self.bias))
    }
}

/// The fast bins of any arena in the range. They come just before its pointer to its top, and are gone from 2.43 on.
pub fn fast_bins(memory: &mut Memory, range: Range<usize>, tops: &[usize]) -> Vec<FreeList> {
    let mut lists = Vec::new();
    for slot in range.step_by(WORD) {
        if !memory.word(slot).is_some_and(|chunk| tops.contains(&chunk.wrapping_add(HEADER))) {
            continue;
        }
        for bin in 0..FAST_BINS {
            let link = memory.word(slot - (FAST_BINS - bin) * WORD).unwrap_or(0);
            lists.push(FreeList::new(link, bin, HEADER));
        }
    }
    lists
}

/// The lists of a thread's cache, if this block is one. A cache has a count for each of its bins, and then their links.
pub fn cached_lists(memory: &mut Memory, block: Range<usize>) -> Vec<FreeList> {
    const SMALL_BINS: usize = 64;
    /// The number of bins and the bytes in a count: from 2.26, from 2.30 and from 2.42 on.
    const LAYOUTS: [(usize, usize); 3] = [(64, 1), (64, 2), (76, 2)];
    let fits = |&(bins, count): &(usize, usize)| (block.len() / (bins * (count + WORD)) == 1).then_some(bins * count);
    let Some(links) = LAYOUTS.iter().rev().find_map(fits) else { return Vec::new() };
    let link = |bin: usize| FreeList::new(memory.word(block.start + links + bin * WORD).unwrap_or(0), bin, 0);
    (0..SMALL_BINS).map(link).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapped_block_is_known_by_either_size_word() {
        let (page, bytes) = (1 << 30, 1 << 20);
        for size in [bytes, bytes - HEADER] {
            assert_eq!(mapped_block(page, [0, size | MAPPED]), Some(page + HEADER..page + bytes));
        }
        for other in [[0, bytes], [0, MAPPED], [64, bytes | MAPPED], [0, (bytes + 64) | MAPPED], [0, usize::MAX - 5]] {
            assert_eq!(mapped_block(page, other), None, "{other:x?}");
        }
    }
}
