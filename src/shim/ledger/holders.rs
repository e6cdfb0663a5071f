//! Which sites are due a search for their holders, and which of a site's answers stands.

use std::io;

use culeak_record::{Amount, Holder, Kind, Note, SiteId};
use culeak_report::Made;

use super::{Account, Ledger, Map};
use crate::guest::lock;

/// A few objects may be lost from sight for a moment, as while an operation works on them.
const OBJECTS_TO_RETRACT: u64 = 8;

#[derive(Default)]
pub(super) struct Holders {
    /// The most that each site has had at a search.
    searched: Map<SiteId, Amount>,
    /// With the bytes that the site had.
    written: Map<SiteId, (Holder, u64)>,
}

impl Holders {
    /// By a quarter, so that a site's searches grow rarer as they grow dearer.
    fn has_grown(&self, site: SiteId, now: Amount) -> bool {
        let before = self.searched.get(&site).copied().unwrap_or_default();
        now.count > before.count + before.count / 4 || now.bytes > before.bytes + before.bytes / 4
    }
}

impl Ledger {
    pub fn has_grown(&self) -> bool {
        let holders = lock(&self.holders);
        self.memory_by_site().into_iter().any(|(site, now)| holders.has_grown(site, now))
    }

    pub fn begin_search(&self, only_grown: bool) -> io::Result<Vec<Made>> {
        self.note(Note::HoldersSought)?;
        let (mut holders, mut due) = (lock(&self.holders), self.memory_by_site());
        due.retain(|&site, &mut now| !only_grown || holders.has_grown(site, now));
        for (&site, &now) in &due {
            let most = holders.searched.entry(site).or_default();
            *most = most.most(now);
        }
        self.made_since(0, |account| due.contains_key(&account.site))
    }

    /// An empty path says that the holder is unknown. What holds a remnant does not replace what held the bulk.
    pub fn set_holder(&self, site: SiteId, seen: Amount, path: &str) -> io::Result<()> {
        let (mut holders, holder) = (lock(&self.holders), Holder { path: path.into(), objects: seen.count });
        let replaces = match holders.written.get(&site) {
            Some((earlier, bytes)) if *earlier == holder || seen.bytes < bytes / 2 => false,
            Some(_) => !path.is_empty() || seen.count >= OBJECTS_TO_RETRACT,
            None => !path.is_empty() && holders.searched.contains_key(&site),
        };
        if replaces {
            self.with_writer(|writer| writer.holder(site, &holder))?;
            holders.written.insert(site, (holder, seen.bytes));
        }
        Ok(())
    }

    fn memory_by_site(&self) -> Map<SiteId, Amount> {
        // Pinned memory has no CUDA array interface, and PyTorch's is all in a closed pool.
        let is_wanted = |account: &&Account| {
            account.call.kind.is_memory() && account.call.kind != Kind::Pinned && account.is_programs()
        };
        let mut sites: Map<SiteId, Amount> = Map::default();
        for account in self.accounts.iter().map(|(_, account)| *account).filter(is_wanted) {
            let resident = account.tally.resident();
            if resident.count != 0 {
                let sum = sites.entry(account.site).or_default();
                *sum = *sum + resident;
            }
        }
        sites
    }
}
