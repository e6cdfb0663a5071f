//! Keeps our failed questions out of what the program reads in the driver's error log.
//!
//! The driver tells how many arguments a kernel has only by refusing the index after the last, and it logs each refusal. The log
//! is a ring of a hundred entries, so ours would also push the program's own out. After each failure of ours, we therefore copy
//! the new entries, less those that it made. From the first time on, the program's dumps are answered from that copy.
//!
//! ```text
//!  the driver's    41 program   42 ours   43 ours   44 program
//!  the copy        41 program                       44 program
//! ```
//!
//! Entries keep the driver's numbers, so a position that the program has from the driver holds in both.

use std::collections::VecDeque;
use std::ops::Range;

use super::Driver;
use crate::guest::ProcessLock;

/// What the driver's own log holds.
const MOST_ENTRIES: usize = 100;
pub(super) const MOST_BYTES: usize = 25_600;

static COPY: ProcessLock<Option<Copied>> = ProcessLock::new(None);

#[derive(Default)]
struct Copied {
    /// With their numbers, oldest first.
    entries: VecDeque<(u32, Vec<u8>)>,
    /// The number of the first entry that is yet to be copied.
    position: u32,
    /// Some of the program's entries before this one have been lost.
    whole_from: u32,
}

pub struct Dump {
    /// Each ends with a new line.
    pub entries: Vec<Vec<u8>>,
    pub has_lost_entries: bool,
    /// Where the next one starts.
    pub position: u32,
}

/// `ask` returns whether it succeeded.
pub(super) fn unnoticed(driver: &Driver, ask: impl FnOnce() -> bool) -> bool {
    let before = driver.log_position();
    if ask() {
        return true;
    }
    if let Some((before, after)) = before.zip(driver.log_position()).filter(|(before, after)| before != after) {
        let mut copy = COPY.lock();
        let copy = copy.get_or_insert_default();
        copy.catch_up(driver);
        copy.drop_this_threads(before..after);
        copy.trim();
    }
    false
}

/// `None` while the driver's own log has nothing of ours.
pub fn dump(driver: &Driver, from: u32) -> Option<Dump> {
    let mut copy = COPY.lock();
    let copy = copy.as_mut()?;
    copy.catch_up(driver)?;
    copy.trim();
    let entries = copy.entries.iter().filter(|(number, _)| *number >= from).map(|(_, text)| text.clone()).collect();
    Some(Dump { entries, has_lost_entries: from < copy.whole_from, position: copy.position })
}

impl Copied {
    fn catch_up(&mut self, driver: &Driver) -> Option<()> {
        let (start, text) = (self.position, driver.log_from(&mut self.position)?);
        let mut entries: Vec<Vec<u8>> = Vec::new();
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            // An entry begins with its time in brackets. A line before the first is the driver's notice of lost ones.
            if line.starts_with(b"[") {
                entries.push(line.into());
            } else if let Some(entry) = entries.last_mut() {
                entry.extend(line);
            }
        }
        let first = self.position.saturating_sub(entries.len() as u32);
        if first > start {
            self.whole_from = first;
        }
        self.entries.extend((first..).zip(entries));
        Some(())
    }

    /// Other threads may have logged something meanwhile.
    fn drop_this_threads(&mut self, numbers: Range<u32>) {
        // SAFETY: the call has no precondition.
        let thread = format!("][{}][", unsafe { libc::pthread_self() });
        let is_this_threads = |text: &[u8]| text.windows(thread.len()).any(|part| part == thread.as_bytes());
        self.entries.retain(|(number, text)| !(numbers.contains(number) && is_this_threads(text)));
    }

    fn trim(&mut self) {
        let surplus = self.entries.len().saturating_sub(MOST_ENTRIES);
        if let Some((number, _)) = self.entries.drain(..surplus).next_back() {
            self.whole_from = self.whole_from.max(number + 1);
        }
    }
}
