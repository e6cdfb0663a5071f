//! The latest events, until they are posted to their tallies.
//!
//! Between two tensors a framework runs enough code to push ours out of the processor's caches. Posting an event then takes
//! several times as long as it does in a batch. So the writer only appends it to this ring, and posts all that are pending
//! when the ring is full or a figure is needed. The ring is in the record, and a reader posts what is pending to its own copy,
//! so neither a running process nor a killed one is ever behind.
//!
//! ```text
//!              posted              appended
//!  ──────────────┬────────────────────┬──────────▶ events, numbered from 1
//!   in tallies   │      pending       │
//! ```
//!
//! A reader copies the journal before the gauges and the tallies, since it comes before them in the file. If the writer posts
//! a batch in between, those events would count twice. So each tally has the number of its latest event, and a reader that
//! finds a tally ahead of its copy of the journal leaves the journal alone.
//!
//! Posting takes a dozen stores, and the event's own call has long returned. So the writer first saves what it is about to
//! change. If it is killed in the middle, the reader puts that back and posts the event itself.

use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use super::tally::Sums;
use super::{Gauge, Seconds, Tally, Word, words};
use crate::Amount;

const EVENTS: usize = 256;

/// One object's beginning or end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub tally: u32,
    pub change: Change,
    pub bytes: u64,
    /// The work clock, just after it.
    pub moment: u64,
    /// The moments since the object was made.
    pub age: u32,
    /// Roughly. Zero for an end.
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Made = 0,
    Freed = 1,
    /// A garbage collector freed it.
    Collected = 2,
}

words! {
    /// One thread at a time may append, while another takes events out.
    pub struct Journal {
        appended: Word,
        posted: Word,
        events: [EventWords; EVENTS],
        /// The number of the event that is being posted, or 0, and what its tally and gauge had before.
        posting: Word,
        before_posting: Sums,
    }

    struct EventWords {
        /// The age, then 30 bits of the tally's id, then 2 of the change.
        subject: Word,
        bytes: Word,
        moment: Word,
        seconds: Seconds,
    }
}

impl Event {
    /// The tally must have [observed](Tally::observe) the event's moment.
    #[inline(always)]
    pub fn post_to(&self, tally: &Tally, gauge: &Gauge) {
        let (amount, born) = (Amount::one(self.bytes), self.moment.saturating_sub(self.age.into()));
        if self.change == Change::Made {
            tally.make(gauge, amount, self.seconds);
            return tally.add_birth(born);
        }
        tally.free(gauge, amount);
        tally.remove_birth(born);
        if self.change == Change::Collected {
            tally.count_collected(self.moment);
        }
    }
}

impl Journal {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.appended.get() == self.posted.get()
    }

    /// One place is left for the event that is being posted.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.appended.get().wrapping_sub(self.posted.acquire()) >= EVENTS as u64 - 1
    }

    /// Only if it is not [full](Self::is_full).
    #[inline(always)]
    pub fn append(&self, event: Event) {
        let number = self.appended.get().wrapping_add(1);
        self.slot(number).set(event);
        self.appended.publish(number);
    }

    /// With their numbers, oldest first. Nothing if the counts make no sense, as in a damaged record.
    #[inline]
    pub fn pending(&self) -> impl Iterator<Item = (u64, Event)> {
        let posted = self.posted.get();
        let count = self.appended.acquire().checked_sub(posted).filter(|&count| count <= EVENTS as u64).unwrap_or(0);
        (0..count).map(move |place| posted + place + 1).map(|number| (number, self.slot(number).get()))
    }

    /// `post` posts the oldest pending event to this tally. A kill at any instant leaves it to count once.
    #[inline(always)]
    pub fn hand_over<T>(&self, number: u64, tally: &Tally, gauge: &Gauge, post: impl FnOnce() -> T) -> T {
        self.before_posting.save(tally, gauge);
        self.posting.publish(number);
        self.posted.publish(number);
        tally.latest_event.publish(number);
        compiler_fence(SeqCst);
        let result = post();
        self.posting.publish(0);
        compiler_fence(SeqCst);
        result
    }

    /// The event that the writer had handed over, and may have posted only in part.
    pub(crate) fn half_posted(&self) -> Option<Event> {
        let number = self.posting.get();
        (number != 0 && number == self.posted.get()).then(|| self.slot(number).get())
    }

    /// For a private copy, and the tally and gauge of the [half-posted](Self::half_posted) event.
    pub(crate) fn undo_posting(&self, tally: &Tally, gauge: &Gauge) {
        self.before_posting.restore(tally, gauge);
    }

    /// Whether the tally was copied after the writer had posted an event that is pending in this copy of the journal.
    pub(crate) fn is_behind(&self, tally: &Tally) -> bool {
        tally.latest_event.get() > self.posted.get()
    }

    /// Whether a writer can have left this, even one that went on while it was being copied.
    pub(crate) fn is_possible(&self) -> bool {
        // No event comes before the first moment, so such a one has been zeroed.
        self.appended.get().saturating_sub(self.posted.get()) <= EVENTS as u64
            && self.pending().all(|(_, event)| event.moment != 0)
    }

    /// Whether the two counts agree with the ring and with the tallies, as they do once the writer is gone.
    pub(crate) fn is_consistent<'a>(&self, tallies: impl Iterator<Item = &'a Tally>) -> bool {
        let (appended, posted) = (self.appended.get(), self.posted.get());
        let latest = tallies.map(|tally| tally.latest_event.get()).max().unwrap_or(0);
        // The place after the newest event may be half written. From the next on, the ring runs from old to new.
        let ring = (2..=EVENTS as u64).map(|step| self.slot(appended.wrapping_add(step)).moment.get());
        posted <= appended && matches!(posted.checked_sub(latest), Some(0 | 1)) && ring.is_sorted()
    }

    #[inline]
    fn slot(&self, number: u64) -> &EventWords {
        &self.events[number as usize % EVENTS]
    }
}

impl EventWords {
    #[inline(always)]
    fn set(&self, event: Event) {
        self.subject.set(u64::from(event.age) << 32 | u64::from(event.tally << 2) | event.change as u64);
        self.bytes.set(event.bytes);
        self.moment.set(event.moment);
        self.seconds.set(event.seconds);
    }

    #[inline]
    fn get(&self) -> Event {
        let subject = self.subject.get();
        let change = match subject & 3 {
            0 => Change::Made,
            1 => Change::Freed,
            _ => Change::Collected,
        };
        let (tally, age) = (subject as u32 >> 2, (subject >> 32) as u32);
        Event { tally, change, bytes: self.bytes.get(), moment: self.moment.get(), age, seconds: self.seconds.get() }
    }
}
