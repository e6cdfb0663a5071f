//! The file, as 64-bit little-endian words: a [`Header`], then entries. `docs/record-format.md` has the rules by which it
//! may grow.
//!
//! An entry is a [`Head`], then its fields, a word each, then a tail of bytes. The head is stored last, so a kill at any
//! instant leaves whole entries. An entry's id is its position among those with its tag, and it refers only to entries
//! before it, except for the ones that are rewritten in place.

mod clock;
mod collections;
mod events;
mod head;
mod highs;
mod journal;
mod merging;
mod samples;
mod tally;
mod uses;
mod word;

use strum::{EnumCount, FromRepr};

pub use clock::{ClockWords, TICKS};
pub use collections::CollectionWords;
pub use events::{FailureWords, MAX_LARGEST_SITES, MAX_PINS, ObjectWords, RefusalWords};
pub(crate) use head::Head;
pub use highs::Highs;
pub use journal::{Change, Event, Journal};
pub use samples::{DeviceWords, Series};
pub use tally::{Gauge, History, Tally};
pub use uses::{Survivor, UseWords};
pub use word::{AmountWords, Maybe, Seconds, Word};
pub(crate) use word::{WORD, Words, bytes_of, store_bytes, words};

use crate::State;

pub(crate) const MAGIC: u64 = u64::from_le_bytes(*b"\x89culeak\n");
pub(crate) const VERSION: u64 = 2;

/// New stacks past this many sites, or past [`SITE_BYTES_LIMIT`], are counted together.
pub const SITE_LIMIT: usize = 1 << 18;
pub const SITE_BYTES_LIMIT: usize = 768 << 20;
/// The sites of frees hold nothing, so they have a limit of their own and leave the other one to allocations.
pub const FREE_SITE_LIMIT: usize = 1 << 16;
/// No record reaches this size, so a reader stops here.
pub(crate) const FILE_LIMIT: u64 = 2 << 30;

/// The type of an entry. A new one takes the next number, and no number is ever used for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, FromRepr)]
#[repr(u16)]
pub(crate) enum Tag {
    Padding = 1,
    Process = 2,
    Module = 3,
    Text = 4,
    Frame = 5,
    Site = 6,
    Gauge = 7,
    Tally = 8,
    History = 9,
    Device = 10,
    Object = 11,
    Failure = 12,
    Refusal = 13,
    Note = 14,
    /// A holder as a sentence, which only format 1 has.
    HolderText = 15,
    Holder = 16,
    Label = 17,
    Names = 18,
    Highs = 19,
    /// A sample of launches, which only 0.2.0 wrote.
    Revisits = 20,
    Collections = 21,
    Survey = 22,
    Journal = 23,
    Uses = 24,
}

words! {
    pub struct Header {
        pub(crate) magic: Word,
        pub(crate) version: Word,
        /// 0 while running, 1 after an exit, 2 after a signal, 3 in a copy that was made while running.
        ending: Word,
        /// The exit status, or the signal.
        status: Word,
        /// The time of the exit, or of the latest sample.
        pub seconds: Seconds,
        /// The writer's mapping holds a `flock` on the file.
        pub(crate) locked: Word,
        /// The error that stopped the file from growing, or 0.
        pub(crate) incomplete: Word,
        /// The words of the header and of the whole entries, by which a reader knows a file that was cut. 0 if unknown.
        pub(crate) length: Word,
        /// Why recording stopped early, as text. It is here because a library that stops may have no memory or lock left.
        stop_reason: [Word; 8],
        pub clock: ClockWords,
        pub host_bytes: Maybe,
        pub host_samples: Series,
    }

    /// Followed by the process, as JSON.
    pub(crate) struct ProcessWords {
        /// The record's length in words when it last gained a device, or a gauge of one. 0 if unknown.
        pub devices_end: Word,
        /// For a process whose rank was not known when it began its record.
        pub rank: Maybe,
    }

    pub(crate) struct FrameWords {
        pub language: Word,
        /// The module of a native frame, or the text of a function's name.
        pub owner: Maybe,
        /// The offset of a native frame, or the text of a file's name.
        pub position: Word,
        pub line: Maybe,
    }

    /// Followed by the stack's frame ids, 32 bits each.
    pub struct SiteWords {
        pub(crate) kind: Word,
        pub(crate) role: Word,
        pub(crate) api: Word,
        pub(crate) device: Maybe,
        pub(crate) cut: Word,
    }

    pub(crate) struct LabelWords {
        pub site: Word,
        /// Two texts.
        pub key: Word,
        pub value: Word,
    }

    /// Followed by the paths, as JSON.
    pub(crate) struct HolderWords {
        pub site: Word,
        pub objects: Word,
    }
}

impl Header {
    pub fn finish(&self, state: State, seconds: f64) {
        let (ending, status) = match state {
            State::Exited(status) => (1, status),
            State::Killed(signal) => (2, signal.unwrap_or(0)),
            State::Running | State::Unknown => return,
        };
        self.seconds.set(seconds);
        self.status.set(status as u64);
        self.ending.publish(ending);
    }

    /// A long reason is cut.
    pub fn stop(&self, reason: &str) {
        let reason = &reason[..reason.floor_char_boundary(size_of_val(&self.stop_reason))];
        store_bytes(&self.stop_reason, reason.as_bytes());
    }

    pub(crate) fn stop_reason(&self) -> Option<String> {
        let bytes: Vec<u8> = bytes_of(&self.stop_reason).into_iter().take_while(|&byte| byte != 0).collect();
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub(crate) fn mark_as_copy(&self) {
        self.ending.publish(3);
    }

    pub(crate) fn ending(&self) -> Option<State> {
        let status = self.status.get() as i32;
        match self.ending.get() {
            1 => Some(State::Exited(status)),
            2 => Some(State::Killed((status != 0).then_some(status))),
            3 => Some(State::Running),
            _ => None,
        }
    }
}

impl SiteWords {
    pub fn set_role(&self, role: crate::Role) {
        self.role.set(role as u64);
    }
}
