//! The first word of an entry, which says how to step over it without knowing what it is.
//!
//! ```text
//!  format 2    63    52 51          28 27      16 15     0
//!             │ check  │ tail's bytes │  fields  │   tag   │
//!
//!  format 1    63                               8 7      0
//!             │ bytes of the fields and the tail │   tag   │
//! ```
//!
//! A reader passes over a tag that it does not know. The check, a hash of the other bits, keeps it from doing so with
//! what is only damage. With the fields counted apart from the tail, an entry can gain fields and keep its tail.

use super::{Tag, WORD};

const TAG_BITS: u32 = 16;
const FIELD_BITS: u32 = 12;
const TAIL_BITS: u32 = 24;
const CHECKED_BITS: u32 = TAG_BITS + FIELD_BITS + TAIL_BITS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Head {
    pub tag: u16,
    pub fields: usize,
    pub tail_bytes: usize,
}

impl Head {
    /// The words of the entry that follow its head.
    pub fn words(self) -> usize {
        self.fields + self.tail_bytes.div_ceil(WORD)
    }

    /// `None` if the entry is too long.
    pub fn encode(self) -> Option<u64> {
        if self.fields >> FIELD_BITS != 0 || self.tail_bytes >> TAIL_BITS != 0 {
            return None;
        }
        let checked = u64::from(self.tag)
            | (self.fields as u64) << TAG_BITS
            | (self.tail_bytes as u64) << (TAG_BITS + FIELD_BITS);
        let check = checked.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> CHECKED_BITS;
        Some(check << CHECKED_BITS | checked)
    }

    /// `None` if the word is no head of this format's.
    pub fn decode(word: u64, version: u64) -> Option<Self> {
        if version == 1 {
            return Self::decode_format_1(word);
        }
        let bits = |start: u32, count: u32| (word >> start & ((1 << count) - 1)) as usize;
        let head = Self {
            tag: word as u16,
            fields: bits(TAG_BITS, FIELD_BITS),
            tail_bytes: bits(TAG_BITS + FIELD_BITS, TAIL_BITS),
        };
        (head.encode() == Some(word)).then_some(head)
    }

    /// Format 1 has no other tags than these, and its entries never gained a field.
    fn decode_format_1(word: u64) -> Option<Self> {
        const SITE_FIELDS: usize = 5;
        const DEVICE_FIELDS: usize = 197;
        const HOLDER_FIELDS: usize = 2;
        let (tag, bytes) = (Tag::from_repr((word as u8).into())?, (word >> 8) as usize);
        let fields = match tag {
            Tag::Padding | Tag::Process | Tag::Module | Tag::Text | Tag::Note => 0,
            Tag::Site => SITE_FIELDS,
            Tag::Device => DEVICE_FIELDS,
            Tag::HolderText => HOLDER_FIELDS,
            Tag::Frame | Tag::Gauge | Tag::Tally | Tag::History | Tag::Object | Tag::Failure | Tag::Refusal => {
                bytes / WORD
            }
            _ => return None,
        };
        let head = Self { tag: tag as u16, fields, tail_bytes: bytes.checked_sub(fields * WORD)? };
        head.encode().map(|_| head)
    }
}
