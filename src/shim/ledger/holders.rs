//! Which sites are due a search for their holders, and which of a site's answers stands.

use std::io;

use culeak_record::{Amount, Extent, Holder, Note, Sighting, SiteId, Step};
use culeak_report::Made;

use super::{Map, Mappings, Resources};
use crate::guest::Lock;

/// A few objects may be lost from sight for a moment, as while an operation works on them.
const OBJECTS_TO_RETRACT: u64 = 8;
/// Less than either is no reason to stop the program, though it is searched for along with more.
const NOTABLE: Amount = Amount { count: 8, bytes: 16 << 20 };

pub struct Holders {
    resources: &'static Resources,
    mappings: &'static Lock<Mappings>,
    searches: Lock<Searches>,
}

#[derive(Default)]
struct Searches {
    /// What the sites had at the latest polls, the newest first.
    polled: [Map<SiteId, Amount>; 3],
    /// The most that each site has had at a search.
    searched: Map<SiteId, Amount>,
    /// With the bytes that the site had.
    written: Map<SiteId, (Sighting, u64)>,
    ended_threads: Map<SiteId, u64>,
}

impl Searches {
    /// Returns whether a search is due.
    fn poll(&mut self, now: Map<SiteId, Amount>) -> bool {
        self.polled.rotate_right(1);
        self.polled[0] = now;
        self.grown().any(|(_, lasting)| lasting.count >= NOTABLE.count || lasting.bytes >= NOTABLE.bytes)
    }

    /// By a quarter, so that a site's searches grow rarer as they grow dearer. Only what lasted through all the latest
    /// polls counts, which a training step's temporaries seldom do.
    fn grown(&self) -> impl Iterator<Item = (SiteId, Amount)> {
        self.polled[0].iter().filter_map(|(&site, &now)| {
            let lasting = self.polled.iter().try_fold(now, |least, poll| Some(least.least(*poll.get(&site)?)))?;
            let before = self.searched.get(&site).copied().unwrap_or_default();
            (lasting.count > before.count + before.count / 4 || lasting.bytes > before.bytes + before.bytes / 4)
                .then_some((site, lasting))
        })
    }
}

impl Holders {
    pub(super) fn new(resources: &'static Resources, mappings: &'static Lock<Mappings>) -> Self {
        Self { resources, mappings, searches: Lock::default() }
    }

    pub fn poll_for_growth(&self) -> bool {
        let now = self.memory_by_site();
        self.searches.lock().poll(now)
    }

    pub fn begin_search(&self, only_grown: bool) -> io::Result<Vec<Made>> {
        self.resources.accounts.book.lock().note(Note::HoldersSought)?;
        let mut searches = self.searches.lock();
        let due = if only_grown { searches.grown().collect() } else { self.memory_by_site() };
        for (&site, &now) in &due {
            let most = searches.searched.entry(site).or_default();
            *most = most.most(now);
        }
        let mapped = self.mappings.lock().addresses();
        let wanted = |is_memory| {
            self.resources.made_or_mapped_since(0, &mapped, |account| {
                due.contains_key(&account.site) && account.operation.kind.is_memory() == is_memory
            })
        };
        // A handle is an address on the host, and its bytes are not there.
        Ok(wanted(true)?.into_iter().chain(wanted(false)?.into_iter().map(|made| Made { bytes: 1, ..made })).collect())
    }

    /// A thread that made something at these sites has ended.
    pub fn note_ended_thread(&self, sites: impl Iterator<Item = SiteId>) -> io::Result<()> {
        let mut searches = self.searches.lock();
        for site in sites {
            let count = *searches.ended_threads.entry(site).and_modify(|count| *count += 1).or_insert(1);
            if count >= 4 && count.is_power_of_two() {
                self.resources.accounts.book.lock().label(site, "ended_threads", &count.to_string())?;
            }
        }
        Ok(())
    }

    /// What holds a remnant does not replace what held the bulk.
    pub fn set(&self, site: SiteId, seen: Amount, holder: Holder) -> io::Result<()> {
        let (mut searches, is_known) = (self.searches.lock(), holder.is_known());
        let sighting = Sighting { holder, objects: seen.count };
        let replaces = match searches.written.get(&site) {
            Some((earlier, bytes)) if *earlier == sighting || seen.bytes < bytes / 2 => false,
            Some((earlier, _)) if earlier.holder.is_known() && is_partial(&sighting.holder) => false,
            // What a variable held while it piled up was no garbage then, though its function has since returned.
            Some((earlier, bytes))
                if is_cycle(&sighting.holder) && seen.bytes / 2 <= *bytes && earlier.objects >= NOTABLE.count =>
            {
                !earlier.holder.is_known() || is_cycle(&earlier.holder)
            }
            Some(_) => is_known || seen.count >= OBJECTS_TO_RETRACT,
            None => (is_known || sighting.holder.searched.is_some()) && searches.searched.contains_key(&site),
        };
        if replaces {
            self.resources.accounts.book.lock().writer.holder(site, &sighting)?;
            searches.written.insert(site, (sighting, seen.bytes));
        }
        Ok(())
    }

    fn memory_by_site(&self) -> Map<SiteId, Amount> {
        self.resources
            .accounts
            .resident_by_site(|account| account.operation.kind.may_have_holder() && account.is_programs())
    }
}

fn is_partial(holder: &Holder) -> bool {
    matches!(holder.searched, Some(Extent::OwnVariables | Extent::WithoutSavedTensors))
}

fn is_cycle(holder: &Holder) -> bool {
    holder.paths.iter().any(|path| matches!(path.first(), Some(Step::Cycle { .. })))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The polls at which a search was due, for a site with these counts of 1 KiB.
    fn searches(counts: impl IntoIterator<Item = u64>) -> Vec<usize> {
        let mut searches = Searches::default();
        let is_due = |&(_, count): &(usize, u64)| {
            let now = (count != 0).then_some((SiteId(0), Amount { count, bytes: count << 10 }));
            let is_due = searches.poll(now.into_iter().collect());
            let grown: Vec<_> = searches.grown().filter(|_| is_due).collect();
            searches.searched.extend(grown);
            is_due
        };
        counts.into_iter().enumerate().filter(is_due).map(|(poll, _)| poll).collect()
    }

    #[test]
    fn temporaries_and_trifles_cause_no_search() {
        assert_eq!(searches([72, 0, 72, 72, 0, 72, 3, 72, 72]), [0; 0]);
        assert_eq!(searches([7; 10]), [0; 0]);
    }

    #[test]
    fn a_level_site_is_searched_once_and_a_growing_one_ever_more_rarely() {
        assert_eq!(searches([100; 10]), [2]);
        assert_eq!(searches((1..=20).map(|poll| 10 * poll)), [2, 3, 4, 5, 7, 9, 12, 15, 19]);
    }
}
