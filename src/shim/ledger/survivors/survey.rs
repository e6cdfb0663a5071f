//! Picks the objects to watch, from all that are live.

use std::cmp::Reverse;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

use culeak_record::layout::{Survivor, UseWords};
use culeak_record::{Amount, Kind};

use super::{Site, State, Survivors, Watched};
use crate::guest::{SPREAD, mix};
use crate::ledger::live::LiveResource;
use crate::ledger::{Account, Key, Map, Space};

/// Of a site with more, every second or fourth is watched, and so on. The choice follows from their births alone.
const MOST_WATCHED_AT_A_SITE: u64 = 4096;

/// A pile from a single tick is watched until most of it has been used in this many. One use may be a gathering of results.
const VISITS_OF_WHAT_IS_IN_USE: u32 = 2;

/// The live objects of one site, oldest first.
struct Candidates<'a> {
    account: &'static Account,
    objects: &'a [LiveResource],
}

impl Survivors {
    #[cold]
    pub(super) fn survey(&self) -> io::Result<()> {
        let (accounts, mut state) = (&self.resources.accounts, self.state.lock());
        // Another thread may have been first.
        if !self.is_survey_due() {
            return Ok(());
        }
        let mut live = self.resources.live.select(|entry| self.is_eligible(entry));
        // Only now, so that nothing which was found is younger.
        let (now, tick) = (self.moments(), accounts.header.clock.moments_per_tick());
        live.sort_unstable_by_key(|entry| (entry.account, Reverse(entry.age_at(now))));
        accounts.has_doubled.store(false, Relaxed);
        self.next_survey.store(now.next_multiple_of(tick) + 1, Relaxed);
        // So that surveys cost no more than a look at one object for each moment.
        self.earliest_survey.store(now + live.len() as u64, Relaxed);

        let (mut all, earlier) = (Vec::new(), self.sort_out_freed(&mut state, now));
        for objects in live.chunk_by(|one, other| one.account == other.account) {
            let site = Candidates { account: self.resources.account_of(&objects[0])?, objects };
            let is_suspect = site.span_ticks(now, tick) || site.is_young_pile(now, tick) || site.is_idle_pile(&earlier);
            all.push((site, is_suspect));
        }
        let is_watching = all.iter().any(|(_, is_suspect)| *is_suspect);
        // Whether a model's weights were read once or at each step tells one pass from a loop.
        for (site, is_suspect) in &all {
            if *is_suspect || is_watching && site.account.operation.kind == Kind::Block {
                self.watch(&mut state, site, &earlier, now)?;
            }
        }
        self.forget_what_has_ended(&mut state);
        state.publish(now);
        self.is_watching.store(is_watching, Relaxed);
        Ok(())
    }

    /// Use is seen only of what the GPU alone can touch, and of handles whose every use is hooked.
    fn is_eligible(&self, entry: &LiveResource) -> bool {
        let Some(account) = self.resources.accounts.get(entry.account) else { return false };
        let is_seen = match account.operation.kind {
            Kind::Device => entry.key().space == Space::Address,
            Kind::Block | Kind::FftPlan => true,
            Kind::Graph => account.operation.api.contains("Instantiate"),
            Kind::Handle => account.operation.api.starts_with("ncclComm"),
            _ => false,
        };
        is_seen && account.is_programs() && mix(entry.born.into(), SPREAD).is_multiple_of(stride(account))
    }

    /// Empties the list of the watched, and returns those that are still live.
    fn sort_out_freed(&self, state: &mut State, now: u64) -> Map<Key, Survivor> {
        for site in state.sites.values_mut().filter(|site| site.account.tally.last_made() > site.found_freed_at) {
            site.freed.clear();
        }
        state.extents.clear();
        state.handles.clear();
        let mut live = Map::default();
        for Watched { key, account, survivor, .. } in state.watched.drain(..) {
            if self.is_live(key, survivor.born as u32) {
                live.insert(key, survivor);
            } else if let Some(site) = state.sites.get_mut(&account) {
                site.freed.push(survivor);
                site.found_freed_at = now;
            }
        }
        live
    }

    fn watch(&self, state: &mut State, site: &Candidates, earlier: &Map<Key, Survivor>, now: u64) -> io::Result<()> {
        let (accounts, account) = (&self.resources.accounts, site.account);
        let least_age = site.least_age_to_watch(now, accounts.header.clock.moments_per_tick());
        for entry in site.objects {
            let (key, age, known) = (entry.key(), u64::from(entry.age_at(now)), earlier.get(&entry.key()));
            // What kernels do through a table is not seen. So its entries are left unknown, or else stay as if just used.
            let is_in_a_table = state.in_tables.get(&key) == Some(&entry.born);
            if known.is_none() && (age < least_age || is_in_a_table) {
                continue;
            }
            let Some(words) = self.words_of(state, account)? else { break };
            let last_used =
                if is_in_a_table { Some(now.saturating_sub(1)) } else { known.and_then(|known| known.last_used) };
            let amount = Amount { count: stride(account), bytes: stride(account).saturating_mul(entry.bytes()) };
            if matches!(key.space, Space::Address | Space::Block) {
                state.extents.push((key.address()..key.address().saturating_add(entry.bytes()), state.watched.len()));
            } else {
                state.handles.insert(key, state.watched.len());
            }
            let survivor =
                Survivor { born: now - age, last_used, visits: known.map_or(0, |known| known.visits), amount };
            state.watched.push(Watched { key, account: account.index, words, survivor });
        }
        Ok(())
    }

    /// `None` if the record is full.
    fn words_of(&self, state: &mut State, account: &'static Account) -> io::Result<Option<&'static UseWords>> {
        if let Some(site) = state.sites.get(&account.index) {
            return Ok(Some(site.words));
        }
        let mut book = self.resources.accounts.book.lock();
        if book.is_full() {
            return Ok(None);
        }
        let words = book.writer.uses(account.index)?;
        state
            .sites
            .insert(account.index, Site { account, words, freed: Vec::new(), found_freed_at: 0, is_blank: false });
        Ok(Some(words))
    }

    fn forget_what_has_ended(&self, state: &mut State) {
        state.in_tables.retain(|&key, &mut born| self.is_live(key, born));
        state.graphs.retain(|&id, graph| {
            graph.has_been_counted = false;
            self.resources.find(Key { space: Space::Graph, id }).is_some()
        });
    }
}

impl State {
    fn publish(&mut self, now: u64) {
        self.extents.sort_unstable_by_key(|(extent, _)| extent.start);
        let of_sites = self.watched.chunk_by(|one, other| one.account == other.account);
        let watched: Map<u32, &[Watched]> = of_sites.map(|objects| (objects[0].account, objects)).collect();
        for (index, site) in &mut self.sites {
            let live = watched.get(index).copied().unwrap_or_default();
            let was_blank = std::mem::replace(&mut site.is_blank, live.is_empty() && site.freed.is_empty());
            if !(was_blank && site.is_blank) {
                site.words.set_survivors(live.iter().map(|one| one.survivor).chain(site.freed.iter().copied()), now);
            }
        }
    }
}

impl Candidates<'_> {
    /// Whether those that have outlived a tick were made in several.
    fn span_ticks(&self, now: u64, tick: u64) -> bool {
        let ages = self.objects.iter().map(|entry| u64::from(entry.age_at(now)));
        let mut ticks_of_birth = ages.take_while(|&age| age >= tick).map(|age| (now - age) / tick);
        ticks_of_birth.next().is_some_and(|first| ticks_of_birth.any(|other| other != first))
    }

    fn is_idle_pile(&self, watched: &Map<Key, Survivor>) -> bool {
        let watched = self.objects.iter().filter_map(|entry| watched.get(&entry.key()));
        let idle = watched.filter(|survivor| survivor.visits < VISITS_OF_WHAT_IS_IN_USE);
        self.account.latest_high().is_some() && idle.count() > self.objects.len() / 2
    }

    /// It has just had more objects than ever, and many. Its oldest may be younger than a tick.
    fn is_young_pile(&self, now: u64, tick: u64) -> bool {
        self.account.latest_high().is_some_and(|moment| now.saturating_sub(moment) < tick)
    }

    fn least_age_to_watch(&self, now: u64, tick: u64) -> u64 {
        let half_of_oldest = u64::from(self.objects[0].age_at(now)) / 2;
        if self.is_young_pile(now, tick) { half_of_oldest.min(tick) } else { tick }
    }
}

fn stride(account: &Account) -> u64 {
    account.tally.live_count().div_ceil(MOST_WATCHED_AT_A_SITE).next_power_of_two()
}
