//! How to get from a frame to its caller's, worked out once for each return address.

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

/// Open addressing, because a look-up is on the critical path of every frame.
pub struct Rules {
    slots: Box<[(usize, Rule)]>,
    used: usize,
}

const FEWEST_SLOTS: usize = 1 << 8;
const MOST_SLOTS: usize = 1 << 20;

impl Default for Rules {
    fn default() -> Self {
        Self::with_slots(FEWEST_SLOTS)
    }
}

impl Rules {
    fn with_slots(count: usize) -> Self {
        Self { slots: vec![(0, Rule::default()); count].into(), used: 0 }
    }

    #[inline]
    pub fn get(&self, address: usize) -> Option<&Rule> {
        let (known, rule) = &self.slots[self.position(address)];
        (*known == address).then_some(rule)
    }

    pub fn insert(&mut self, address: usize, rule: Rule) {
        if self.used * 3 > self.slots.len() {
            let full = std::mem::replace(self, Self::with_slots((self.slots.len() * 2).min(MOST_SLOTS)));
            let kept = full.slots.iter().filter(|slot| slot.0 != 0 && full.slots.len() < MOST_SLOTS);
            kept.for_each(|&(address, rule)| self.insert(address, rule));
        }
        self.slots[self.position(address)] = (address, rule);
        self.used += 1;
    }

    #[inline]
    fn position(&self, address: usize) -> usize {
        let mask = self.slots.len() - 1;
        let mut position = address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40 & mask;
        while self.slots[position].0 != address && self.slots[position].0 != 0 {
            position = (position + 1) & mask;
        }
        position
    }
}
