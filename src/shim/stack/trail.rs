//! Recognises a stack without walking it.
//!
//! A walk is a function of where it starts and of the words that it reads. If a later call starts at the same stack
//! pointer and those words are unchanged, it has the same stack. They can be read all at once, where a walk must wait for
//! each in turn. A trail keeps their places and one checksum, since their values would fill four times the cache lines.
//!
//! Half of a Python program's native frames are the interpreter's own, which do not tell sites apart. A trail leaves out the
//! steps from one of those to another. The Python frames, the stack pointer and all other frames must still agree.

use std::num::NonZeroUsize;
use std::ops::Range;

use super::rules::Code;
use super::walk::{Registers, Source};
use crate::guest::{SPREAD, prefetch};

/// So many sums are kept apart, so that no multiplication waits for the one before it.
const SUMS: usize = 4;

/// Distances from the stack pointer, in words.
type Places = [[u16; SUMS]];

pub struct Trail {
    /// Of the words that the walk depended on, nearest first.
    places: Box<Places>,
    checksum: u64,
    /// The frame pointer at the start, if the walk used it.
    fp: Option<NonZeroUsize>,
}

pub(super) struct Tracer {
    stack: Range<usize>,
    places: Vec<u16>,
    fp: Option<NonZeroUsize>,
    is_usable: bool,
    /// Whether Python's frames say what its native ones would.
    skips_interpreter: bool,
    /// The code of the latest frame, and how many places led to it.
    latest: (Code, usize),
}

impl Trail {
    /// `start` must have the stack pointer with which the trail was traced.
    #[inline]
    pub(super) fn is_followed(&self, start: Registers, own_stack: &Range<usize>) -> bool {
        own_stack.contains(&start.sp)
            && self.places.last().is_some_and(|&[.., farthest]| start.sp + 8 * usize::from(farthest) < own_stack.end)
            && self.fp.is_none_or(|fp| fp.get() == start.fp)
            // SAFETY: the words lie between a live frame and the end of this thread's stack.
            && unsafe { checksum(start.sp, &self.places) } == self.checksum
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.places)
    }

    /// Most trails fit in two cache lines. A loop over all would cost more by its mispredicted end.
    #[inline]
    pub fn fetch(&self) {
        self.places.first().inspect(|first| prefetch(&first[0]));
        self.places.last().inspect(|last| prefetch(&last[0]));
    }
}

impl Tracer {
    /// A coroutine's stack may be gone by the next call, so it has no trails.
    pub fn new(start: Registers, own_stack: &Range<usize>, skips_interpreter: bool) -> Self {
        let stack = start.sp..own_stack.end.min(start.sp + (8 << u16::BITS));
        let is_usable = own_stack.contains(&start.sp);
        Self { stack, places: Vec::new(), fp: None, is_usable, skips_interpreter, latest: (Code::Ours, 0) }
    }

    /// The words that were noted since the last frame have led to one with this code.
    pub fn reach(&mut self, code: Code) {
        if self.skips_interpreter && (self.latest.0, code) == (Code::Interpreter, Code::Interpreter) {
            self.places.truncate(self.latest.1);
        }
        self.latest = (code, self.places.len());
    }

    pub fn note(&mut self, source: Source, value: usize) {
        match source {
            Source::Register if value != 0 => self.fp = NonZeroUsize::new(value),
            Source::Slot(slot) if self.is_usable && self.stack.contains(&slot) => {
                self.places.push(((slot - self.stack.start) / 8) as u16);
            }
            Source::Register | Source::Slot(_) => self.is_usable = false,
        }
    }

    /// While the frames that were walked are still live.
    pub fn finish(mut self) -> Option<Trail> {
        self.places.sort_unstable();
        let last = *self.places.last().filter(|_| self.is_usable)?;
        self.places.resize(self.places.len().next_multiple_of(SUMS), last);
        let places: Box<Places> = self.places.as_chunks().0.into();
        // SAFETY: `note` took only words of this thread's stack, outwards of a live frame.
        let checksum = unsafe { checksum(self.stack.start, &places) };
        Some(Trail { places, checksum, fp: self.fp })
    }
}

/// # Safety
/// The word at each of the places must be readable.
#[inline]
unsafe fn checksum(stack_pointer: usize, places: &Places) -> u64 {
    let mut sums = [0_u64; SUMS];
    for places in places {
        for (sum, &place) in sums.iter_mut().zip(places) {
            // SAFETY: the caller vouches for it.
            let word = unsafe { (stack_pointer as *const u64).add(place.into()).read_volatile() };
            *sum = (*sum ^ word).wrapping_mul(SPREAD);
        }
    }
    sums.into_iter().fold(0, |all, sum| all.rotate_left(u64::BITS / SUMS as u32) ^ sum)
}
