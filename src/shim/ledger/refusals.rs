//! Frees that the driver refused, and what their argument really was.

use std::io;
use std::mem::{Discriminant, discriminant};

use culeak_record::layout::RefusalWords;
use culeak_record::{Pointer, SiteId};

use super::{Entry, Key, Ledger, Map, Space};

/// Finding the allocation around an address means looking at all of them, so a program gets only so many searches.
const MOST_SEARCHES: u32 = 256;
const POINTER_SPACES: [Space; 3] = [Space::Address, Space::Registered, Space::Block];

#[derive(Default)]
pub(super) struct Refusals {
    known: Map<(SiteId, Discriminant<Pointer>), &'static RefusalWords>,
    searches: u32,
}

impl Ledger {
    /// After whatever was withdrawn for the free has been put back.
    pub fn refuse(&self, site: SiteId, key: Key, status: i32) -> io::Result<()> {
        let mut refusals = self.refusals.lock();
        let pointer = self.identify(key).or_else(|| {
            refusals.searches = refusals.searches.saturating_add(1);
            (refusals.searches <= MOST_SEARCHES).then(|| self.enclosing(key))?
        });
        let pointer = pointer.unwrap_or(Pointer::Unknown);
        let known = refusals.known.get(&(site, discriminant(&pointer))).copied();
        let words = known.map_or_else(|| self.with_writer(|writer| writer.refusal()), Ok)?;
        refusals.known.insert((site, discriminant(&pointer)), words);
        words.count(site, status, key.id, pointer);
        Ok(())
    }

    fn identify(&self, key: Key) -> Option<Pointer> {
        let others = POINTER_SPACES.iter().filter(|_| POINTER_SPACES.contains(&key.space));
        let live = std::iter::once(&key.space).chain(others).find_map(|&space| self.find(Key { space, ..key }));
        match live {
            Some((entry, account)) if entry.is_reclaimed() => Some(Pointer::Reclaimed { made: account.site }),
            Some((_, account)) => Some(Pointer::Live { made: account.site }),
            None => {
                let departed = self.live.departed(key)?;
                let made = self.accounts.get(departed.account as usize)?.site;
                Some(Pointer::Freed { made, freed: departed.freed_at() })
            }
        }
    }

    fn enclosing(&self, key: Key) -> Option<Pointer> {
        let offset_in = |entry: &Entry| key.id.checked_sub(entry.key().id).filter(|&offset| offset < entry.bytes());
        let is_pointer = |key: Key| POINTER_SPACES.contains(&key.space);
        let around = self.live.select(|entry| is_pointer(key) && is_pointer(entry.key()) && offset_in(entry).is_some());
        let smallest = around.iter().min_by_key(|entry| entry.bytes())?;
        Some(Pointer::Inside { made: self.account_of(smallest).ok()?.site, offset: offset_in(smallest)? })
    }
}
