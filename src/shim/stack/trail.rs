//! Recognises a stack without walking it.
//!
//! A walk is a function of where it starts and of the words that it reads. If a later call starts at the same stack
//! pointer and those words are unchanged, it has the same stack. They can be compared all at once, where a walk must
//! wait for each in turn.

use std::num::NonZeroUsize;
use std::ops::Range;

use super::walk::{Registers, Source};

/// Addresses fit in the low bits. The rest hold the word's distance from the start.
const VALUE_BITS: u32 = 48;

pub struct Trail {
    /// Each is a word that the walk depended on.
    checks: Box<[u64]>,
    /// The end of the last of them.
    end: usize,
    /// The frame pointer at the start, if the walk used it.
    fp: Option<NonZeroUsize>,
}

pub(super) struct Tracer {
    stack: Range<usize>,
    checks: Vec<u64>,
    end: usize,
    fp: Option<NonZeroUsize>,
    is_usable: bool,
}

impl Trail {
    /// `start` must have the stack pointer with which the trail was traced.
    #[inline]
    pub(super) fn is_followed(&self, start: Registers, own_stack: &Range<usize>) -> bool {
        let is_unchanged = |&check: &u64| {
            // SAFETY: the word lies between a live frame and the end of this thread's stack.
            let word = unsafe { (start.sp as *const u64).add((check >> VALUE_BITS) as usize).read_volatile() };
            (word ^ check) << (64 - VALUE_BITS) == 0
        };
        own_stack.contains(&start.sp)
            && self.end <= own_stack.end
            && self.fp.is_none_or(|fp| fp.get() == start.fp)
            && self.checks.iter().all(is_unchanged)
    }

    #[inline]
    pub fn checks(&self) -> &[u64] {
        &self.checks
    }
}

impl Tracer {
    /// A coroutine's stack may be gone by the next call, so it has no trails.
    pub fn new(start: Registers, own_stack: &Range<usize>) -> Self {
        let stack = start.sp..own_stack.end.min(start.sp + (8 << (64 - VALUE_BITS)));
        Self { stack, checks: Vec::new(), end: start.sp, fp: None, is_usable: own_stack.contains(&start.sp) }
    }

    pub fn note(&mut self, source: Source, value: usize) {
        match source {
            Source::Register if value != 0 => self.fp = NonZeroUsize::new(value),
            Source::Slot(slot) if self.is_usable && self.stack.contains(&slot) => {
                let distance = ((slot - self.stack.start) / 8) as u64;
                self.checks.push(distance << VALUE_BITS | value as u64 & ((1 << VALUE_BITS) - 1));
                self.end = self.end.max(slot + 8);
            }
            Source::Register | Source::Slot(_) => self.is_usable = false,
        }
    }

    pub fn finish(self) -> Option<Trail> {
        self.is_usable.then(|| Trail { checks: self.checks.into(), end: self.end, fp: self.fp })
    }
}
