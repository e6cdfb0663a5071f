//! The moments at which a site last set new records for its number of objects.
//!
//! A tick is a sixty-fourth of the run, so in a server that has been up for a month, a new leak takes days to show in the
//! ticks. These marks are the finer the more recent they are. Each row keeps the latest eight multiples of its stride:
//!
//! ```text
//!  stride  1                                   993 … 1000
//!  stride  4                             972 … 1000
//!  stride 16                 880 … 992
//!  stride 64     512 … 960
//! ```
//!
//! A site that is not growing sets no records, so it pays nothing for them.

use super::{AmountWords, Seconds, Tally, Word, words};
use crate::Level;

const ROWS: usize = 8;
const MARKS: usize = 8;

words! {
    pub struct Highs {
        pub(crate) tally: Word,
        rows: [[Mark; MARKS]; ROWS],
    }

    struct Mark {
        moment: Word,
        seconds: Seconds,
        live: AmountWords,
    }
}

impl Highs {
    /// Most sites never have more objects than this, and are spared the entry.
    pub(super) const LOWEST_COUNT: u64 = 32;

    /// Just after the allocation that set the record.
    pub fn mark(&self, tally: &Tally, moment: u64, seconds: f64) {
        let live = tally.live.get();
        for (row, stride) in self.rows.iter().zip((0..).map(|row| 1_u64 << (2 * row))) {
            if !live.count.is_multiple_of(stride) {
                break;
            }
            let mark = &row[(live.count / stride) as usize % MARKS];
            mark.moment.set(moment);
            mark.seconds.set(seconds);
            mark.live.set(live);
        }
    }

    /// Lowest first.
    pub(crate) fn read(&self) -> Vec<Level> {
        let level =
            |mark: &Mark| Level { moment: mark.moment.get(), seconds: mark.seconds.get(), live: mark.live.get() };
        let mut highs: Vec<Level> = self.rows.iter().flatten().map(level).filter(|high| high.live.count != 0).collect();
        highs.sort_by_key(|high| high.live.count);
        highs.dedup_by_key(|high| high.live.count);
        highs
    }
}
