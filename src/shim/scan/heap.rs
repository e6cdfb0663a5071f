//! Says which block of the program's any pointer leads into, and whether that has been seen.
//!
//! One walk over glibc's segments notes where each block starts, and which are free or the driver's. That takes four bits for
//! every 16 bytes. The rest of the address space is cut into pieces: blocks with a mapping of their own, and plain mappings.

use std::collections::BTreeMap;
use std::ops::Range;

use culeak_record::Uncertainty;

use super::bits::Bits;
use super::glibc::{self, ALIGNMENT, Extent, Found, FreeList};
use super::memory::{Backing, Memory, WORD, headroom};
use super::{Deadline, driver_heap};
use crate::guest::{page_bytes, stack_bytes_at};

pub struct Heap {
    /// Both in rising order.
    segments: Vec<Segment>,
    pieces: Vec<Piece>,
}

struct Segment {
    /// From the first block to the top.
    range: Range<usize>,
    starts: Bits,
    /// All of each block that is free or the driver's.
    closed: Bits,
    /// Those, and all of each block that has been seen.
    seen: Bits,
    /// The starts of blocks that have been seen and are still to be read. None is below `lowest_put_off`.
    put_off: Bits,
    lowest_put_off: usize,
}

struct Piece {
    block: Block,
    is_seen: bool,
}

#[derive(Clone)]
pub struct Block {
    pub range: Range<usize>,
    /// It is not `malloc`'s, so nothing says where the program's part of it ends, or what of it is in use.
    pub is_plain_mapping: bool,
}

/// Where `malloc` keeps its lists of free blocks.
pub struct Allocator {
    pub globals: Vec<Range<usize>>,
    /// libc's, in each thread.
    pub thread_locals: Vec<Range<usize>>,
}

impl Heap {
    /// `closed` is memory that no pointer is to be followed into.
    pub fn survey(
        memory: &mut Memory,
        allocator: &Allocator,
        mut closed: Vec<Range<usize>>,
        deadline: &mut Deadline,
    ) -> Result<Self, Uncertainty> {
        let extents = glibc::segments(memory);
        let mut heap =
            Self { segments: Segment::for_each(&extents).ok_or(Uncertainty::OutOfMemory)?, pieces: Vec::new() };
        for (segment, extent) in heap.segments.iter_mut().zip(&extents) {
            closed.push(extent.preamble.start..segment.walk(memory, deadline)?);
        }
        let tops: Vec<usize> = heap.segments.iter().map(|segment| segment.range.end).collect();
        for range in allocator.globals.iter().chain(extents.iter().map(|extent| &extent.preamble)) {
            for list in glibc::fast_bins(memory, range.clone(), &tops) {
                heap.close_list(memory, &list);
            }
        }
        for slot in allocator.thread_locals.iter().flat_map(|range| range.clone().step_by(WORD)) {
            let Some(cache) = memory.word(slot).and_then(|word| heap.block_starting_at(word)) else { continue };
            for list in glibc::cached_lists(memory, cache.range) {
                heap.close_list(memory, &list);
            }
        }
        driver_heap::each_block(|block| match heap.block_starting_at(block.start) {
            Some(known) => heap.close(&known.range),
            None if heap.segment_index(block.start).is_some() => {}
            None => closed.push(block),
        });
        heap.pieces = divide(memory, closed, deadline)?;
        Ok(heap)
    }

    /// The block that a pointer leads into, unless it is closed or has been seen.
    pub fn block_around(&self, pointer: usize) -> Option<Block> {
        let Some(index) = self.segment_index(pointer) else {
            let piece = &self.pieces[self.piece_index(pointer)?];
            return (!piece.is_seen).then(|| piece.block.clone());
        };
        let segment = &self.segments[index];
        if segment.seen.has(pointer) {
            return None;
        }
        Some(Block { range: segment.block_from(segment.starts.last_up_to(pointer)?)?, is_plain_mapping: false })
    }

    /// The same, for a pointer to a block's first byte only.
    pub fn block_starting_at(&self, pointer: usize) -> Option<Block> {
        let is_inside = |index: usize| !self.segments[index].starts.has(pointer);
        if !pointer.is_multiple_of(ALIGNMENT) || self.segment_index(pointer).is_some_and(is_inside) {
            return None;
        }
        self.block_around(pointer).filter(|block| block.range.start == pointer)
    }

    pub fn see(&mut self, block: &Range<usize>) {
        if let Some(index) = self.segment_index(block.start) {
            self.segments[index].seen.add_all(block);
        } else if let Some(index) = self.piece_index(block.start) {
            self.pieces[index].is_seen = true;
        }
    }

    pub fn forget_what_was_seen(&mut self) {
        self.segments.iter_mut().for_each(|segment| segment.seen.copy_from(&segment.closed));
        self.pieces.iter_mut().for_each(|piece| piece.is_seen = false);
    }

    /// Remembers a block at no cost in memory. Returns whether it could: it must be in a segment.
    pub fn put_off(&mut self, start: usize) -> bool {
        let Some(index) = self.segment_index(start) else { return false };
        let segment = &mut self.segments[index];
        segment.put_off.add(start);
        segment.lowest_put_off = segment.lowest_put_off.min(start);
        true
    }

    pub fn take_put_off(&mut self) -> Option<Range<usize>> {
        for segment in self.segments.iter_mut().filter(|segment| segment.lowest_put_off != usize::MAX) {
            let Some(start) = segment.put_off.first_from(segment.lowest_put_off) else {
                segment.lowest_put_off = usize::MAX;
                continue;
            };
            segment.put_off.remove(start);
            segment.lowest_put_off = start;
            return segment.block_from(start);
        }
        None
    }

    /// A block that is closed already ends the list, so a loop in it does too.
    fn close_list(&mut self, memory: &mut Memory, list: &FreeList) {
        let member = |heap: &Self, start| heap.block_starting_at(start).filter(|block| block.range.len() == list.bytes);
        let mut next = member(self, list.first);
        while let Some(block) = next {
            self.close(&block.range);
            next = list.after(memory, block.range.start).into_iter().find_map(|start| member(self, start));
        }
    }

    fn close(&mut self, block: &Range<usize>) {
        if let Some(index) = self.segment_index(block.start) {
            self.segments[index].close(block);
        }
    }

    fn segment_index(&self, address: usize) -> Option<usize> {
        let index = self.segments.partition_point(|segment| segment.range.end <= address);
        self.segments.get(index)?.range.contains(&address).then_some(index)
    }

    fn piece_index(&self, address: usize) -> Option<usize> {
        let index = self.pieces.partition_point(|piece| piece.block.range.end <= address);
        self.pieces.get(index)?.block.range.contains(&address).then_some(index)
    }
}

impl Segment {
    fn for_each(extents: &[Extent]) -> Option<Vec<Self>> {
        let mut segments = Vec::with_capacity(extents.len());
        let _headroom = headroom()?;
        for Extent { blocks: range, .. } in extents {
            let (starts, closed) = (Bits::new(range)?, Bits::new(range)?);
            let (seen, put_off) = (Bits::new(range)?, Bits::new(range)?);
            segments.push(Self { range: range.clone(), starts, closed, seen, put_off, lowest_put_off: usize::MAX });
        }
        Some(segments)
    }

    /// Finds the blocks, and returns how far the memory has proved to be `malloc`'s.
    fn walk(&mut self, memory: &mut Memory, deadline: &mut Deadline) -> Result<usize, Uncertainty> {
        let mut start = self.range.start;
        let end = loop {
            deadline.check()?;
            self.starts.add(start);
            match glibc::block_at(memory, start, self.range.end) {
                Found::Block { next, is_in_use: true } => start = next,
                Found::Block { next, is_in_use: false } => {
                    self.close(&(start..next));
                    start = next;
                }
                Found::Top { end } => break end,
                Found::Nonsense => break start,
            }
        };
        self.range.end = start;
        Ok(end)
    }

    fn block_from(&self, start: usize) -> Option<Range<usize>> {
        Some(start..self.starts.first_from(start + ALIGNMENT)? - WORD)
    }

    fn close(&mut self, block: &Range<usize>) {
        self.closed.add_all(block);
        self.seen.add_all(block);
    }
}

/// Cuts up all that is not closed. The kernel joins neighbouring mappings, so any page may start a block or a stack of ours.
fn divide(memory: &Memory, closed: Vec<Range<usize>>, deadline: &mut Deadline) -> Result<Vec<Piece>, Uncertainty> {
    let (closed, page) = (whole_pages(closed), page_bytes());
    let mut pieces = Vec::new();
    let mut add = |range: Range<usize>, is_plain_mapping| {
        pieces
            .extend((!range.is_empty()).then_some(Piece { block: Block { range, is_plain_mapping }, is_seen: false }));
    };
    let mut done = 0;
    for region in memory.regions.iter().filter(|region| !matches!(region.backing, Backing::MainStack | Backing::Other))
    {
        done = done.max(region.range.start);
        while done < region.range.end {
            if let Some((_, &end)) = closed.range(..=done).next_back().filter(|&(_, &end)| end > done) {
                done = end;
                continue;
            }
            let end = closed.range(done..region.range.end).next().map_or(region.range.end, |(&start, _)| start);
            let known = match region.backing {
                Backing::File => None,
                _ => first_known(memory, done.next_multiple_of(page)..end, deadline)?,
            };
            add(done..known.as_ref().map_or(end, |(range, _)| range.start & !(page - 1)), true);
            done = known.as_ref().map_or(end, |(range, _)| range.end);
            // The driver's block lies in it, if anything closed does.
            if let Some((block, Known::Block)) = known
                && !closed.range(block.clone()).any(|(_, &end)| end + page >= block.end)
            {
                add(block, false);
            }
        }
    }
    Ok(pieces)
}

enum Known {
    Block,
    OurStack,
}

fn first_known(
    memory: &Memory,
    mut range: Range<usize>,
    deadline: &mut Deadline,
) -> Result<Option<(Range<usize>, Known)>, Uncertainty> {
    while let Some(touched) = memory.first_touched(range.clone()) {
        range.start = touched.end;
        for page in touched.step_by(page_bytes()) {
            deadline.check()?;
            let Some(words) = memory.words_at(page) else { continue };
            if let Some(bytes) = stack_bytes_at(words) {
                return Ok(Some((page..page.saturating_add(bytes), Known::OurStack)));
            }
            if let Some(block) = glibc::mapped_block(page, words).filter(|block| memory.region(block.end - 1).is_some())
            {
                return Ok(Some((block, Known::Block)));
            }
        }
    }
    Ok(None)
}

/// The ends by the starts, of ranges that do not overlap. Each starts at a page, as a mapped block's header does.
fn whole_pages(mut ranges: Vec<Range<usize>>) -> BTreeMap<usize, usize> {
    ranges.sort_unstable_by_key(|range| range.start);
    let mut joined = BTreeMap::new();
    for range in ranges {
        let start = range.start & !(page_bytes() - 1);
        match joined.last_entry().filter(|last| *last.get() > start) {
            Some(mut last) => _ = last.insert(range.end.max(*last.get())),
            None => _ = joined.insert(start, range.end),
        }
    }
    joined
}
