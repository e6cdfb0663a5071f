//! The layout that CPython publishes about itself from 3.13 on, in `_Py_DebugOffsets` at the start of `_PyRuntime`.
//!
//! That table is a run of 64-bit numbers: a cookie, the version, whether the build is free-threaded, and then a section
//! for each structure, with its size followed by the offsets of its fields. The sections have no names, and each
//! release has added fields and sections in the middle, so a section's position says nothing about the next Python:
//!
//! ```text
//! 3.13   … 312 0 8 16 72 …   80 8 0 56 72 70        208 112 120 128 136 68 52 96 104 200 …
//! 3.15   … 888 0 8 16 72 …   88 8 0 56 80 74 64 0   216 112 120 128 136 68 52 96 104 208 0 …
//!          a thread's state  a frame                a code object
//! ```
//!
//! So each section is found by its shape, which must fit in exactly one place. The table leaves out some things that a
//! stack needs, such as the format of a line table. For a Python that we have not tested, those are assumed to be as in
//! the latest one, and [`super::proof`] checks them before every use.

use super::layout::{BYTES_CONTENT, Entry, LENGTH, Layout, STRING_STATE, V3_12};

pub const FIRST_MINOR: u32 = 13;
/// The latest Python whose frames `.ci/run` tests.
const LAST_TESTED_MINOR: u32 = 15;
/// Python 3.15 has about 130.
pub const MOST_WORDS: usize = 512;

const COOKIE: usize = usize::from_le_bytes(*b"xdebugpy");
const FREE_THREADED_HEAD: usize = 16;

/// `words` is the start of `_PyRuntime`. An alpha or a beta is not `is_settled`.
pub fn layout(words: &[usize], minor: u32, is_settled: bool) -> Option<Layout> {
    let &[COOKIE, _version, free_threaded @ (0 | 1), ref rest @ ..] = words else { return None };
    // What follows the table has pointers among it, and no offset is as large as those.
    let table = rest.split(|&word| word > u32::MAX as usize).next()?;
    let head = free_threaded * FREE_THREADED_HEAD;
    if !has_usual_strings(table, head) {
        return None;
    }
    let &[.., current_frame] = only_section(table, is_thread_state)?;
    let &[_, previous, code, instruction, _, owner, _, copy_index] = only_section(table, is_frame)?;
    let &[_, file, name, _, line_table, first_line, _, local_names, _, bytecode, copy_array] =
        only_section(table, is_code)?;

    let is_tested = is_settled && minor <= LAST_TESTED_MINOR;
    let has_copies = free_threaded == 1 && minor >= 14;
    Some(Layout {
        minor,
        is_tested,
        innermost: (current_frame, None),
        previous,
        code,
        instruction,
        entry: Entry::Dummy(owner),
        head,
        file: file.checked_sub(head)?,
        name: name.checked_sub(head)?,
        first_line: first_line.checked_sub(head)?,
        line_table: line_table.checked_sub(head)?,
        // It is not published, and no check could show that a number is unique.
        code_version: if is_tested { Some(local_names.checked_sub(head + 4)?) } else { None },
        bytecode: bytecode.checked_sub(head)?,
        copies: if has_copies { Some((copy_index, copy_array.checked_sub(head)?)) } else { None },
        string_heads: V3_12.string_heads,
        kind_shift: if has_copies { 8 } else { V3_12.kind_shift },
    })
}

fn only_section<const WORDS: usize>(table: &[usize], fits: fn(&[usize; WORDS]) -> bool) -> Option<&[usize; WORDS]> {
    let mut fitting = table.array_windows().filter(|section| fits(section));
    let first = fitting.next()?;
    fitting.next().is_none().then_some(first)
}

/// It begins with two links and its interpreter.
fn is_thread_state(&[size, previous, next, interpreter, current_frame]: &[usize; 5]) -> bool {
    [previous, next, interpreter] == [0, 8, 16] && (24..size).contains(&current_frame) && current_frame % 8 == 0
}

/// It begins with its code and its caller, and ends with room for one local. Python 3.13 lacks the last two numbers.
fn is_frame(&[size, previous, code, instruction, locals, owner, _, _]: &[usize; 8]) -> bool {
    previous + code == 8 && (16..owner).contains(&instruction) && owner < locals && locals + 8 == size
}

/// Its three names are side by side, and it ends with its bytecode. Python 3.13 lacks the last number.
fn is_code(section: &[usize; 11]) -> bool {
    let &[size, file, name, qualified_name, .., bytecode, _] = section;
    let are_inside = section[1..9].iter().all(|offset| (16..bytecode).contains(offset));
    are_inside && name == file + 8 && qualified_name == name + 8 && bytecode + 8 == size
}

/// Whether `bytes` and strings are laid out as they have been since 3.12.
fn has_usual_strings(table: &[usize], head: usize) -> bool {
    let has = |fields: &[usize]| {
        table.windows(fields.len()).any(|found| found.iter().copied().eq(fields.iter().map(|field| field + head)))
    };
    has(&[LENGTH, BYTES_CONTENT]) && has(&[STRING_STATE, LENGTH, V3_12.string_heads.0])
}

#[cfg(test)]
mod tests {
    use super::*;

    const THREAD: &[usize] = &[888, 0, 8, 16, 72, 80];
    const FRAME: &[usize] = &[88, 8, 0, 56, 80, 74, 64, 0];
    const CODE: &[usize] = &[216, 112, 120, 128, 136, 68, 52, 96, 104, 208, 0];
    const STRINGS: &[usize] = &[40, 16, 32, 64, 32, 16, 40];

    fn read(sections: &[&[usize]]) -> Option<Layout> {
        layout(&[&[COOKIE, 0, 0], &sections.concat()[..]].concat(), 99, true)
    }

    #[test]
    fn sections_are_found_among_new_ones() {
        let found = read(&[&[48, 24], THREAD, &[96, 8, 40], FRAME, &[32], CODE, STRINGS]).unwrap();
        assert_eq!((found.innermost.0, found.instruction, found.file, found.bytecode), (72, 56, 112, 208));
        assert!(!found.is_tested && found.code_version.is_none());
    }

    #[test]
    fn a_section_that_is_missing_or_ambiguous_gives_no_layout() {
        assert!(read(&[THREAD, CODE, STRINGS]).is_none());
        assert!(read(&[THREAD, FRAME, CODE]).is_none());
        assert!(read(&[THREAD, FRAME, FRAME, CODE, STRINGS]).is_none());
    }
}
