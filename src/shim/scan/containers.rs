//! Knows the standard containers that leave copies of their old items behind, by the pointers in their headers.
//!
//! ```text
//!  a vector    begin      end                   capacity
//!              │ items …… │ what was taken out …… │
//! ```

use std::ops::Range;

use super::memory::WORD;

/// How many words a header may have after its first.
pub const LOOK_AHEAD: usize = 9;

/// A block of a container's, and the part of it that holds items.
pub struct Storage {
    pub whole: Range<usize>,
    pub used: Range<usize>,
}

/// If these words start a `std::vector`.
pub fn vector(words: &[usize]) -> Option<Storage> {
    let &[begin, end, capacity] = words.first_chunk()?;
    (begin <= end && end <= capacity && begin < capacity)
        .then_some(Storage { whole: begin..capacity, used: begin..end })
}

/// If they start libstdc++'s `std::deque`, which `std::queue` and `std::stack` use: its table of nodes, and the outer two nodes.
pub fn deque(words: &[usize]) -> Option<[Storage; 3]> {
    let &[table, slots, front, front_start, front_end, front_slot, back, back_start, back_end, back_slot] =
        words.first_chunk()?;
    let table = table..table.checked_add(slots.checked_mul(WORD)?)?;
    let (front_node, back_node) = (front_start..front_end, back_start..back_end);
    let has_slots = table.contains(&front_slot) && table.contains(&back_slot) && front_slot <= back_slot;
    if !(has_slots && front_node.contains(&front) && back_node.contains(&back) && front_node.len() == back_node.len()) {
        return None;
    }
    Some([
        Storage { whole: table, used: front_slot..back_slot.saturating_add(WORD) },
        Storage { used: front..if front_slot == back_slot { back } else { front_end }, whole: front_node },
        Storage { used: back_start..back, whole: back_node },
    ])
}
