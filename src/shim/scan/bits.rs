//! A set of addresses in one stretch of the heap, with a bit for each place where a block can start.
//!
//! Its memory is mapped apart from the library's heap, so that a refusal ends only the scan, and not the recording.

use std::ops::Range;

use memmap2::MmapMut;

use super::glibc::ALIGNMENT;

pub struct Bits {
    first: usize,
    bytes: MmapMut,
}

impl Bits {
    /// Has room for the range's end too. `None` if the system has no memory for it.
    pub fn new(range: &Range<usize>) -> Option<Self> {
        let bytes = MmapMut::map_anon(range.len() / ALIGNMENT / 8 + 2).ok()?;
        Some(Self { first: range.start, bytes })
    }

    pub fn has(&self, address: usize) -> bool {
        let index = self.index(address);
        self.bytes[index / 8] & (1 << (index % 8)) != 0
    }

    pub fn add(&mut self, address: usize) {
        let index = self.index(address);
        self.bytes[index / 8] |= 1 << (index % 8);
    }

    pub fn remove(&mut self, address: usize) {
        let index = self.index(address);
        self.bytes[index / 8] &= !(1 << (index % 8));
    }

    pub fn add_all(&mut self, range: &Range<usize>) {
        let (mut index, end) = (self.index(range.start), self.index(range.end.next_multiple_of(ALIGNMENT)));
        while index < end {
            if index.is_multiple_of(8) && index + 8 <= end {
                self.bytes[index / 8..end / 8].fill(u8::MAX);
                index = end / 8 * 8;
            } else {
                self.bytes[index / 8] |= 1 << (index % 8);
                index += 1;
            }
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.bytes.copy_from_slice(&other.bytes);
    }

    /// The highest member that is not above the address.
    pub fn last_up_to(&self, address: usize) -> Option<usize> {
        let index = self.index(address);
        let (mut at, mut byte) = (index / 8, self.bytes[index / 8] & (u8::MAX >> (7 - index % 8)));
        while byte == 0 {
            at = at.checked_sub(1)?;
            byte = self.bytes[at];
        }
        Some(self.first + (at * 8 + byte.ilog2() as usize) * ALIGNMENT)
    }

    /// The lowest member that is not below the address.
    pub fn first_from(&self, address: usize) -> Option<usize> {
        let index = self.index(address);
        let (mut at, mut byte) = (index / 8, self.bytes.get(index / 8)? & (u8::MAX << (index % 8)));
        while byte == 0 {
            at += 1;
            byte = *self.bytes.get(at)?;
        }
        Some(self.first + (at * 8 + byte.trailing_zeros() as usize) * ALIGNMENT)
    }

    fn index(&self, address: usize) -> usize {
        (address - self.first) / ALIGNMENT
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_agrees_with_a_set(ranges in prop::collection::vec((0..200_usize, 0..40_usize), 0..5)) {
            let address = |place: usize| 4096 + place * ALIGNMENT;
            let (mut bits, mut set) = (Bits::new(&(address(0)..address(240))).unwrap(), BTreeSet::new());
            for (start, count) in ranges {
                bits.add_all(&(address(start)..address(start + count)));
                set.extend((start..start + count).map(address));
            }
            for at in (0..=240).map(address) {
                prop_assert_eq!(bits.has(at), set.contains(&at));
                prop_assert_eq!(bits.last_up_to(at + 8), set.range(..=at).next_back().copied());
                prop_assert_eq!(bits.first_from(at), set.range(at..).next().copied());
            }
        }
    }
}
