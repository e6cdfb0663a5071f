//! Follows pointers from a root through the heap, depth first, and marks the targets that they lead to.
//!
//! All that one root word leads to is read before the next, so a block that waits needs no more than its range. Only so many
//! wait in a list. The heap remembers the rest in a bitmap, so no shape of data can make the scan take much memory.

use std::ops::Range;

use culeak_record::Uncertainty;

use super::containers::{self, LOOK_AHEAD, Storage};
use super::heap::Heap;
use super::memory::{Memory, WORD};
use super::{Deadline, threads};
use crate::guest::page_bytes;
use crate::ledger::Target;

/// A large block is read this much at a time.
const PART: usize = 64 << 10;
const MOST_WAITING: usize = 1 << 15;
/// `malloc` gives up to so much more than was asked for, or a page more if it maps the block.
const SLACK: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    None,
    /// `root` is the address of the variable.
    Reached {
        root: usize,
        is_direct: bool,
    },
    Perhaps(Uncertainty),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// From the globals, by pointers that are in use as far as anyone can tell.
    Proof,
    /// By the same, from the stacks and registers, where old values lie among the live ones.
    Stacks,
    /// From all the roots again, by anything that may be a pointer.
    Traces,
}

pub struct Marker<'a> {
    memory: &'a mut Memory,
    /// `None` if `malloc` is not glibc's.
    heap: Option<Heap>,
    deadline: &'a mut Deadline,
    targets: &'a [Target],
    marks: &'a mut [Mark],
    unmarked: usize,
    /// For each target, whether its own memory has been seen. Only pinned memory is read.
    are_seen: Vec<bool>,
    /// No pointer outside it leads anywhere.
    bounds: Range<usize>,
    pass: Pass,
    root: usize,
    waiting: Vec<Range<usize>>,
    /// For the words of the block that is being read.
    buffer: Vec<usize>,
}

impl<'a> Marker<'a> {
    pub fn new(
        memory: &'a mut Memory,
        heap: Option<Heap>,
        deadline: &'a mut Deadline,
        targets: &'a [Target],
        marks: &'a mut [Mark],
    ) -> Self {
        let ranges = memory.regions.iter().map(|region| region.range.clone()).chain(targets.iter().map(Target::range));
        let bounds = ranges.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).unwrap_or_default();
        let (unmarked, are_seen, waiting, buffer) = (marks.len(), vec![false; marks.len()], Vec::new(), Vec::new());
        Self {
            memory,
            heap,
            deadline,
            targets,
            marks,
            unmarked,
            are_seen,
            bounds,
            pass: Pass::Proof,
            root: 0,
            waiting,
            buffer,
        }
    }

    /// `registers` are roots that are not in memory.
    pub fn run(&mut self, pass: Pass, roots: &[Range<usize>], registers: &[usize]) -> Result<(), Uncertainty> {
        if self.unmarked == 0 {
            return Ok(());
        }
        self.pass = pass;
        if pass == Pass::Traces {
            self.heap.iter_mut().for_each(Heap::forget_what_was_seen);
            self.are_seen.fill(false);
        }
        let mut words = Vec::new();
        for root in roots {
            let mut rest = root.clone();
            while let Some(part) = self.read_part(&mut rest, &mut words) {
                self.deadline.check()?;
                for (index, address) in part.step_by(WORD).enumerate() {
                    self.root = address;
                    self.visit(&words[index..], true);
                    self.drain()?;
                }
            }
        }
        registers.iter().for_each(|&value| self.follow(value, true));
        self.drain()
    }

    /// Takes the next part off the range. `words` gets its words, and the few after it that a container's header may reach.
    fn read_part(&mut self, rest: &mut Range<usize>, words: &mut Vec<usize>) -> Option<Range<usize>> {
        let run = if rest.len() > PART { self.memory.first_touched(rest.clone())? } else { rest.clone() };
        if run.is_empty() {
            return None;
        }
        let start = run.start & !(WORD - 1);
        rest.start = run.end.min(start + PART);
        words.resize((run.end.min(rest.start + LOOK_AHEAD * WORD) - start).div_ceil(WORD), 0);
        self.memory.read(start, words);
        Some(start..rest.start)
    }

    #[inline]
    fn drain(&mut self) -> Result<(), Uncertainty> {
        if self.waiting.is_empty() { Ok(()) } else { self.read_all_that_waits() }
    }

    fn read_all_that_waits(&mut self) -> Result<(), Uncertainty> {
        let mut words = std::mem::take(&mut self.buffer);
        while self.unmarked > 0 {
            let Some(mut rest) = self.waiting.pop().or_else(|| self.heap.as_mut()?.take_put_off()) else { break };
            let Some(part) = self.read_part(&mut rest, &mut words) else { continue };
            self.deadline.check()?;
            if !rest.is_empty() {
                self.waiting.push(rest);
            }
            for index in 0..part.len().div_ceil(WORD) {
                self.visit(&words[index..], false);
            }
        }
        self.waiting.clear();
        self.buffer = words;
        Ok(())
    }

    /// Looks at the first of the words.
    #[inline]
    fn visit(&mut self, words: &[usize], is_direct: bool) {
        if self.bounds.contains(&words[0]) {
            if self.pass != Pass::Traces {
                self.open_container(words);
            }
            self.follow(words[0], is_direct);
        }
        if let (Pass::Traces, &[low, high, ..]) = (self.pass, words) {
            for bytes in 1..WORD {
                let value = low >> (8 * bytes) | high << (8 * (WORD - bytes));
                if self.bounds.contains(&value) && value.is_multiple_of(WORD) {
                    self.follow_unaligned(value);
                }
            }
        }
    }

    /// As in a packed struct. There are so many such values that only one which is just a block's address counts.
    fn follow_unaligned(&mut self, value: usize) {
        let is_target = self.target_at(value).is_some_and(|index| self.targets[index].range().start == value);
        if is_target || self.heap.as_ref().is_some_and(|heap| heap.block_starting_at(value).is_some()) {
            self.follow(value, false);
        }
    }

    fn follow(&mut self, pointer: usize, is_direct: bool) {
        if let Some(index) = self.target_at(pointer) {
            self.mark(index, is_direct);
        }
        let Some(heap) = &mut self.heap else { return };
        let Some(block) = heap.block_around(pointer) else { return };
        // The handle of a thread that has ended leads to its old stack.
        if block.is_plain_mapping && (self.pass != Pass::Traces || threads::is_handle(self.memory, pointer)) {
            return;
        }
        heap.see(&block.range);
        if self.waiting.len() < MOST_WAITING || !heap.put_off(block.range.start) {
            self.waiting.push(block.range);
        }
    }

    fn target_at(&self, pointer: usize) -> Option<usize> {
        let index = self.targets.partition_point(|target| target.range().start <= pointer).checked_sub(1)?;
        self.targets[index].range().contains(&pointer).then_some(index)
    }

    fn mark(&mut self, index: usize, is_direct: bool) {
        let mark = match self.pass {
            Pass::Proof => Mark::Reached { root: self.root, is_direct },
            Pass::Stacks => Mark::Perhaps(Uncertainty::OnStack),
            Pass::Traces => Mark::Perhaps(Uncertainty::Trace),
        };
        match (self.marks[index], mark) {
            (Mark::None, _) => {
                self.marks[index] = mark;
                self.unmarked -= 1;
            }
            (Mark::Reached { is_direct: false, .. }, Mark::Reached { is_direct: true, .. }) => self.marks[index] = mark,
            _ => {}
        }
        let target = &self.targets[index];
        if target.kind.is_pinned() && !std::mem::replace(&mut self.are_seen[index], true) {
            self.waiting.push(target.range());
        }
    }

    /// Sees a container's blocks, so that no other pointer opens them, and reads only their items.
    fn open_container(&mut self, words: &[usize]) {
        if let Some(storage) = containers::vector(words) {
            self.open_storage(storage);
        } else if let Some(parts) = containers::deque(words) {
            parts.into_iter().for_each(|storage| self.open_storage(storage));
        }
    }

    fn open_storage(&mut self, Storage { whole, used }: Storage) {
        let Some(heap) = &mut self.heap else { return };
        let Some(block) = heap.block_starting_at(whole.start).filter(|block| !block.is_plain_mapping) else { return };
        let Some(spare) = block.range.end.checked_sub(whole.end) else { return };
        if spare < SLACK || block.range.end.is_multiple_of(page_bytes()) && spare < SLACK + page_bytes() {
            heap.see(&block.range);
            self.waiting.push(used);
        }
    }
}
