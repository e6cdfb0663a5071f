//! How to get from a frame to its caller's, worked out once for each return address.

use std::cell::Cell;

use hashbrown::HashTable;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    pub step: Step,
    pub code: Code,
    /// Offsets, which `step` gives their meaning. An `fp` of 0 leaves the frame pointer as it is, unless it says otherwise.
    pub cfa: i32,
    pub fp: i32,
    pub return_address: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Step {
    /// The frame ends at `cfa` from the stack pointer, and the registers are saved relative to that end.
    FromSp,
    /// The same, from the frame pointer.
    FromFp,
    /// GCC realigned the stack: the frame's end and the frame pointer are both saved relative to the frame pointer.
    Realigned,
    /// A signal's trampoline: all three are saved relative to the stack pointer.
    Signal,
    /// No unwind table covers the code, so the frame pointer is followed for as long as it makes sense.
    Guess,
    /// Only libgcc's unwinder can tell.
    Fallback,
    #[default]
    Outermost,
}

/// Whose code a return address lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Code {
    Native,
    Ours,
    /// The function of ours in which a hook waits for the real one.
    Waiting,
    /// Python's or Julia's runtime. Its frames vary as code warms up, so they do not tell sites apart.
    Interpreter,
    /// The part of Julia's runtime that evaluates a top-level statement.
    JuliaTopLevel,
    /// Compiled by Julia, now or into a package image.
    Julia,
    /// In no module: another JIT's, or no return address at all.
    #[default]
    Unknown,
}

/// The rules in the order in which they were learned, which keeps a stack's own close together.
#[derive(Default)]
pub struct Rules {
    entries: Vec<Entry>,
    by_address: HashTable<u32>,
}

/// Where a walk is among the rules.
#[derive(Clone, Copy, Default)]
pub struct Cursor(u32);

struct Entry {
    address: usize,
    rule: Rule,
    /// The entries of the two latest callers. Trying these first lets the processor run ahead of the stack's contents.
    callers: [Cell<u32>; 2],
}

const MOST_RULES: usize = 1 << 19;

impl Rules {
    /// The rule for the caller of the frame at the cursor, which moves on to it.
    #[inline(always)]
    pub fn next(&self, cursor: &mut Cursor, address: usize) -> Option<Rule> {
        let callers = &self.entries.get(cursor.0 as usize)?.callers;
        for likely in callers.iter().map(Cell::get) {
            if let Some(entry) = self.entries.get(likely as usize).filter(|entry| entry.address == address) {
                *cursor = Cursor(likely);
                return Some(entry.rule);
            }
        }
        *cursor = Cursor(self.position(address)?);
        callers[1].set(callers[0].replace(cursor.0));
        Some(self.entries.get(cursor.0 as usize)?.rule)
    }

    pub fn get_or_learn(&mut self, address: usize, learn: impl FnOnce() -> Rule) -> Rule {
        if let Some(position) = self.position(address) {
            return self.entries[position as usize].rule;
        }
        if self.entries.len() == MOST_RULES {
            *self = Self::default();
        }
        let (rule, position) = (learn(), self.entries.len() as u32);
        self.entries.push(Entry { address, rule, callers: [Cell::new(position + 1), Cell::new(0)] });
        self.by_address.insert_unique(hash(address), position, |&other| hash(self.entries[other as usize].address));
        rule
    }

    #[inline]
    fn position(&self, address: usize) -> Option<u32> {
        let is_match =
            |&position: &u32| self.entries.get(position as usize).is_some_and(|entry| entry.address == address);
        self.by_address.find(hash(address), is_match).copied()
    }
}

#[inline]
fn hash(address: usize) -> u64 {
    super::mix(0, address as u64)
}
