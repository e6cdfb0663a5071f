//! Finds the line of a bytecode offset in a code object's table. Python's own function for it may need the GIL.

/// `offset` is in bytes. `None` where the code has no line.
pub fn line_at(minor: u32, table: &[u8], first_line: i32, offset: usize) -> Option<u32> {
    let line = match minor {
        ..=9 => by_starts(table, first_line, offset),
        10 => by_ranges(table, first_line, offset)?,
        _ => by_locations(table, first_line, offset)?,
    };
    u32::try_from(line).ok().filter(|&line| line != 0)
}

/// Pairs of steps in the bytecode and in the source, to where each line starts.
fn by_starts(table: &[u8], mut line: i32, offset: usize) -> i32 {
    let mut start = 0;
    for &[bytes, lines] in table.as_chunks().0 {
        start += usize::from(bytes);
        if start > offset {
            break;
        }
        line = line.wrapping_add((lines as i8).into());
    }
    line
}

/// Pairs of a range's length and its step in the source, where -128 means no line.
fn by_ranges(table: &[u8], mut line: i32, offset: usize) -> Option<i32> {
    let mut end = 0;
    for &[bytes, lines] in table.as_chunks().0 {
        let step = Some(lines as i8).filter(|&step| step != i8::MIN);
        line = line.wrapping_add(step.unwrap_or(0).into());
        end += usize::from(bytes);
        if end > offset {
            return step.map(|_| line);
        }
    }
    None
}

/// Entries whose first byte alone has its top bit set, and holds their form and their length in two-byte units.
fn by_locations(table: &[u8], mut line: i32, offset: usize) -> Option<i32> {
    let mut end = 0;
    for entry in table.chunk_by(|_, next| next & 0x80 == 0) {
        let form = entry[0] >> 3 & 15;
        line = line.wrapping_add(match form {
            10..=12 => i32::from(form - 10),
            13 | 14 => signed_varint(&entry[1..]),
            _ => 0,
        });
        end += 2 * usize::from((entry[0] & 7) + 1);
        if end > offset {
            return (form != 15).then_some(line);
        }
    }
    None
}

/// Six bits a byte, lowest first, with the sign in the lowest bit of all.
fn signed_varint(bytes: &[u8]) -> i32 {
    let length = bytes.iter().position(|byte| byte & 0x40 == 0).map_or(0, |last| last + 1);
    let value = bytes[..length].iter().rfold(0_u32, |value, byte| value << 6 | u32::from(byte & 0x3f));
    if value & 1 == 0 { (value >> 1) as i32 } else { -((value >> 1) as i32) }
}
