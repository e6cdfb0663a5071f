//! The figures of several sites, taken together.

use std::hash::Hash;

use culeak_record::layout::TICKS;
use culeak_record::{Amount, Collected, Level, Tick, Uses};
use foldhash::HashMap;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub live: Amount,
    pub reclaimed: Amount,
    pub total: Amount,
    pub peak: Amount,
    pub at_device_peak: Amount,
    pub ticks: Vec<Tick>,
    /// The number of moments up to the latest allocation.
    pub last_made: u64,
    /// Those of the part that has the most objects.
    pub highs: Vec<Level>,
    /// One for each tick, or none.
    pub uses: Vec<Uses>,
    pub collected: Collected,
}

impl Tally {
    /// The parts' peaks need not have coincided, so the peak is the most that they are known to have held at once.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        // Divided once at the end. Rounding each part's mean in turn would add up to more than a tick.
        let (mut whole, mut births) = (Self::default(), [0.0; TICKS]);
        let mut all_end_at_peak = true;
        let (mut largest, mut peaks) = (Amount::default(), Amount::default());
        for part in parts {
            if part.peak.count > largest.count {
                whole.highs.clone_from(&part.highs);
            }
            all_end_at_peak &= part.ends_at_peak();
            (largest, peaks) = (largest.most(part.peak), peaks + part.peak);
            whole.add_totals(part);
            whole.ticks.resize(whole.ticks.len().max(part.ticks.len()), Tick::default());
            for ((sum, births), tick) in whole.ticks.iter_mut().zip(&mut births).zip(&part.ticks) {
                sum.add_amounts(tick);
                *births += tick.births();
            }
        }
        whole.peak = if all_end_at_peak { peaks } else { largest }.most(whole.live).most(whole.at_device_peak);
        for (tick, births) in whole.ticks.iter_mut().zip(births) {
            tick.set_births(births);
            whole.peak = whole.peak.most(Amount { count: tick.floor.count, bytes: tick.end_bytes });
        }
        whole
    }

    /// The bytes of all that it ever made, for each object.
    pub fn mean_size(&self) -> u64 {
        self.total.bytes / self.total.count.max(1)
    }

    fn ends_at_peak(&self) -> bool {
        let last_end = self.ticks.last().map_or(0, |tick| tick.end_bytes);
        self.peak.count == self.total.count && last_end == self.peak.bytes && last_end > 0
    }

    fn add_totals(&mut self, part: &Self) {
        self.collected.absorb(part.collected);
        self.uses.resize(self.uses.len().max(part.uses.len()), Uses::default());
        self.uses.iter_mut().zip(&part.uses).for_each(|(sum, uses)| sum.absorb(*uses));
        self.last_made = self.last_made.max(part.last_made);
        self.live = self.live + part.live;
        self.reclaimed = self.reclaimed + part.reclaimed;
        self.total = self.total + part.total;
        self.at_device_peak = self.at_device_peak + part.at_device_peak;
    }
}

/// Groups, and the items in them, keep the order in which they first appear.
pub fn group_by<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut positions = HashMap::default();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_birth_of_many_sites_loses_nothing_to_rounding() {
        let site = |birth: u64| Tally {
            ticks: vec![Tick { floor: Amount::one(8), mean_birth: birth, ..Tick::default() }],
            ..Tally::default()
        };
        let sites: Vec<Tally> = (0..=100_000).map(site).collect();
        assert_eq!(Tally::of(&sites).ticks[0].mean_birth, 50_000);
    }
}
