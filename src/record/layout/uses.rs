//! What the program did with a site's survivors, tick by tick.
//!
//! ```text
//!                a leak          a data set      results, gathered at the end
//!  born          ▃▃▃▃▃▃▃▃        ▇▇▇             ▃▃▃▃▃▃▃
//!  last used     ▃▃▃▃▃▃▃▃               █               █
//!  visits                           ▇▇▇▇▇               ▇
//! ```

use super::clock::{TICKS, scale, ticks};
use super::{AmountWords, Word, words};
use crate::{Amount, Uses};

words! {
    pub struct UseWords {
        pub(crate) tally: Word,
        /// The ticks are those of a clock that has this many moments.
        moments: Word,
        ticks: [TickWords; TICKS],
    }

    struct TickWords {
        born: Word,
        last_used: AmountWords,
        visits: Word,
        reads: Word,
    }
}

/// An object that is being watched.
#[derive(Clone, Copy, Debug)]
pub struct Survivor {
    pub born: u64,
    pub last_used: Option<u64>,
    pub visits: u32,
    /// Its own, and those of the objects that it stands for at a site with too many to watch.
    pub amount: Amount,
}

impl UseWords {
    /// These take the place of the earlier survivors, whose visits and reads stay.
    pub fn set_survivors(&self, survivors: impl Iterator<Item = Survivor>, moments: u64) {
        let mut all = self.read(moments);
        all.resize(TICKS, Uses::default());
        all.iter_mut().for_each(|tick| (tick.born, tick.last_used) = (0, Amount::default()));
        self.moments.set(moments);
        for survivor in survivors {
            all[self.tick_of(survivor.born)].born += survivor.amount.count;
            let last_used = &mut all[self.tick_of(survivor.last_used.unwrap_or(survivor.born))].last_used;
            *last_used = *last_used + survivor.amount;
        }
        self.ticks.iter().zip(all).for_each(|(words, uses)| words.set(uses));
    }

    #[inline]
    pub fn count_use(&self, survivor: &mut Survivor, moment: u64) {
        let (before, now) = (self.tick_of(survivor.last_used.unwrap_or(survivor.born)), self.tick_of(moment));
        let Amount { count, .. } = survivor.amount;
        self.ticks[now].reads.add(count);
        if before != now || survivor.last_used.is_none() {
            survivor.visits = survivor.visits.saturating_add(1);
            self.ticks[now].visits.add(count);
            self.ticks[before].last_used.set(self.ticks[before].last_used.get() - survivor.amount);
            self.ticks[now].last_used.set(self.ticks[now].last_used.get() + survivor.amount);
        }
        survivor.last_used = Some(moment);
    }

    /// Each tick of a clock that has since reached this many moments.
    pub(crate) fn read(&self, moments: u64) -> Vec<Uses> {
        let mut all = vec![Uses::default(); ticks(moments).max(1)];
        let (doublings, last) = (scale(moments).saturating_sub(scale(self.moments.get())), all.len() - 1);
        for (position, words) in self.ticks.iter().enumerate() {
            all[(position >> doublings).min(last)].absorb(words.get());
        }
        all
    }

    #[inline]
    fn tick_of(&self, moment: u64) -> usize {
        let moments = self.moments.get();
        (moment >> scale(moments)).min(TICKS as u64 - 1) as usize
    }
}

impl TickWords {
    fn get(&self) -> Uses {
        Uses {
            born: self.born.get(),
            last_used: self.last_used.get(),
            visits: self.visits.get(),
            reads: self.reads.get(),
        }
    }

    fn set(&self, uses: Uses) {
        self.born.set(uses.born);
        self.last_used.set(uses.last_used);
        self.visits.set(uses.visits);
        self.reads.set(uses.reads);
    }
}
