//! Where each version of CPython keeps what a stack needs, in bytes. They are the same on x86-64 and aarch64.
//!
//! The versions up to 3.12 are listed here. Later ones give their own offsets, which [`super::published`] reads.

#[derive(Clone, Copy)]
pub struct Layout {
    pub minor: u32,
    /// Otherwise some of it is assumed, and must be proved before each use.
    pub is_tested: bool,
    /// From the thread's state to its innermost frame, perhaps through one more pointer.
    pub innermost: (usize, Option<usize>),
    pub previous: usize,
    pub code: usize,
    /// An `int` up to 3.10, and a pointer from then on.
    pub instruction: usize,
    pub entry: Entry,
    /// What a free-threaded build adds to the head of every object. The offsets below do not include it.
    pub head: usize,
    pub file: usize,
    pub name: usize,
    pub first_line: usize,
    pub line_table: usize,
    /// A number that no other code object has.
    pub code_version: Option<usize>,
    pub bytecode: usize,
    /// Where threads have their own copies of the bytecode: the frame's index, and the code's array of them.
    pub copies: Option<(usize, usize)>,
    /// The sizes of the heads of ASCII strings and of others.
    pub string_heads: (usize, usize),
    /// The lowest bit of a string's kind.
    pub kind_shift: u32,
}

/// How to tell which Python frames one native call of the interpreter is running.
#[derive(Clone, Copy)]
pub enum Entry {
    OneEach,
    /// The outermost of them has this byte set.
    Flag(usize),
    /// A dummy frame on the C stack follows them, with at least 3 in this byte.
    Dummy(usize),
}

pub const OBJECT_TYPE: usize = 8;
/// Of `bytes` and of strings.
pub const LENGTH: usize = 16;
pub const BYTES_CONTENT: usize = 32;
pub const STRING_STATE: usize = 32;

const V3_9: Layout = Layout {
    minor: 9,
    is_tested: true,
    innermost: (24, None),
    previous: 24,
    code: 32,
    instruction: 104,
    entry: Entry::OneEach,
    head: 0,
    file: 104,
    name: 112,
    first_line: 40,
    line_table: 120,
    code_version: None,
    bytecode: 0,
    copies: None,
    string_heads: (48, 72),
    kind_shift: 2,
};
const V3_10: Layout = Layout { minor: 10, instruction: 96, ..V3_9 };
const V3_11: Layout = Layout {
    minor: 11,
    innermost: (56, Some(8)),
    previous: 48,
    instruction: 56,
    entry: Entry::Flag(68),
    file: 112,
    name: 120,
    first_line: 72,
    line_table: 136,
    bytecode: 184,
    ..V3_10
};
pub const V3_12: Layout = Layout {
    minor: 12,
    innermost: (56, Some(0)),
    previous: 8,
    code: 0,
    entry: Entry::Dummy(70),
    first_line: 68,
    code_version: Some(92),
    bytecode: 192,
    string_heads: (40, 56),
    ..V3_11
};

impl Layout {
    pub fn listed(minor: u32) -> Option<Self> {
        [V3_9, V3_10, V3_11, V3_12].into_iter().find(|layout| layout.minor == minor)
    }
}
