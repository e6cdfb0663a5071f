//! Checks a thread's frames before they are read, in a Python that is newer than any that we have tested.
//!
//! [`super::frames`] follows pointers without a check, which is right only if the layout is. A new Python publishes its
//! offsets, but not what the fields mean. So this makes the same walk first, with reads that cannot fault, and tests
//! each thing that the other takes for granted: that the chain ends, that each object has the expected type, that
//! strings end where their length says, and that a line table covers exactly its code's instructions, of which the
//! frame's is one. The frames are the calling thread's own, so they cannot change between the two walks.
//!
//! It costs a system call for each page that it moves to, so tested versions do without it.

use super::layout::{BYTES_CONTENT, Entry, LENGTH, Layout, OBJECT_TYPE, STRING_STATE};
use crate::guest::readable::Window;

/// A longer chain is taken for a loop.
const MOST_FRAMES: usize = 1 << 20;
/// Of a string or a line table.
const MOST_BYTES: usize = 1 << 26;
/// The kinds of owner, of which this one and the next mark a dummy frame.
const FIRST_DUMMY: u8 = 3;
/// The form of an entry in a line table.
const NO_LINE: u8 = 15;

/// The addresses of Python's type objects.
#[derive(Clone, Copy)]
pub struct Types {
    pub code: usize,
    pub string: usize,
    pub bytes: usize,
}

/// A window for each kind of object, since those of a kind tend to share pages.
struct Proof<'a> {
    layout: &'a Layout,
    types: Types,
    frames: Window,
    code: Window,
    strings: Window,
    tables: Window,
}

/// Whether every frame of this thread's state is as the layout says.
#[cold]
pub fn holds(state: usize, layout: &Layout, types: Types) -> bool {
    let (frames, code, strings, tables) = Default::default();
    Proof { layout, types, frames, code, strings, tables }.chain(state).is_some()
}

impl Proof<'_> {
    fn chain(&mut self, state: usize) -> Option<()> {
        let Layout { innermost: (innermost, None), entry: Entry::Dummy(owner), previous, .. } = *self.layout else {
            return None;
        };
        let mut frame = word(&mut self.frames, state, innermost)?;
        for _ in 0..MOST_FRAMES {
            if frame == 0 {
                return Some(());
            }
            let owner = self.frames.byte(frame.checked_add(owner)?)?;
            require(owner <= FIRST_DUMMY + 1)?;
            if owner < FIRST_DUMMY {
                self.frame(frame)?;
            }
            frame = word(&mut self.frames, frame, previous)?;
        }
        None
    }

    fn frame(&mut self, frame: usize) -> Option<()> {
        let layout = self.layout;
        let code = (word(&mut self.frames, frame, layout.code)? & !3).checked_add(layout.head)?;
        require(word(&mut self.code, code, OBJECT_TYPE)? == self.types.code)?;
        require(int(&mut self.code, code, layout.first_line)? <= i32::MAX as usize)?;
        self.string(code, layout.file)?;
        self.string(code, layout.name)?;

        let units = word(&mut self.code, code, LENGTH)?;
        self.line_table(code, units)?;
        let instruction = word(&mut self.frames, frame, layout.instruction)?;
        require(instruction.checked_sub(self.bytecode(frame, code)?)? / 2 <= units)
    }

    /// The start of the copy that this frame runs.
    fn bytecode(&mut self, frame: usize, code: usize) -> Option<usize> {
        if let Some((index, array)) = self.layout.copies
            && let index @ 1.. = int(&mut self.frames, frame, index)?
        {
            let array = word(&mut self.code, code, array)?;
            return word(&mut self.tables, array, 8 + 8 * index);
        }
        code.checked_add(self.layout.bytecode)
    }

    fn string(&mut self, code: usize, field: usize) -> Option<()> {
        let string = word(&mut self.code, code, field)?.checked_add(self.layout.head)?;
        let window = &mut self.strings;
        let state = int(window, string, STRING_STATE)? >> self.layout.kind_shift;
        let (width, (ascii_head, other_head)) = (state & 7, self.layout.string_heads);
        let start = match (state & 8 != 0, state & 16 != 0) {
            (true, is_ascii) => {
                require(word(window, string, OBJECT_TYPE)? == self.types.string)?;
                string.checked_add(if is_ascii { ascii_head } else { other_head })?
            }
            // An instance of a subclass, with its characters elsewhere.
            (false, _) => word(window, string, other_head)?,
        };
        let bytes = word(window, string, LENGTH)?.checked_mul(width)?;
        require(matches!(width, 1 | 2 | 4) && bytes <= MOST_BYTES)?;
        let end = start.checked_add(bytes)?;
        (start..end).try_for_each(|address| window.byte(address).map(drop))?;
        require(window.byte(end)? == 0)
    }

    /// Its entries must add up to the code's length in two-byte units. One that names no line may be longer, as
    /// is that of the code which Python itself puts around `__init__`.
    fn line_table(&mut self, code: usize, code_units: usize) -> Option<()> {
        let table = word(&mut self.code, code, self.layout.line_table)?.checked_add(self.layout.head)?;
        require(word(&mut self.tables, table, OBJECT_TYPE)? == self.types.bytes)?;
        let (start, bytes) = (table.checked_add(BYTES_CONTENT)?, word(&mut self.tables, table, LENGTH)?);
        require(bytes <= MOST_BYTES)?;
        let (mut units, mut has_line) = (0, false);
        for address in start..start.checked_add(bytes)? {
            let byte = self.tables.byte(address)?;
            if byte & 0x80 != 0 {
                units += usize::from(byte & 7) + 1;
                has_line |= byte >> 3 & 15 != NO_LINE;
            }
        }
        require(units == code_units || (units > code_units && !has_line))
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn word(window: &mut Window, object: usize, offset: usize) -> Option<usize> {
    window.word(object.checked_add(offset)?)
}

/// A 32-bit field, which is one half of a word.
fn int(window: &mut Window, object: usize, offset: usize) -> Option<usize> {
    let address = object.checked_add(offset)?;
    require(address % 4 == 0)?;
    Some(window.word(address & !7)? >> (8 * (address & 4)) & 0xffff_ffff)
}
