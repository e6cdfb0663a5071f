//! When Julia's heap is searched, and what each answer says of a site.
//!
//! Julia frees nothing until it collects, so most sites pile up, and one line can make both garbage and a leak. What tells
//! them apart is whether the number that can be reached keeps pace with the number that were made:
//!
//! ```text
//!  made           32   64  128  256
//!  a leak         32   64  128  256    held
//!  one in four     8   16   32   64    held
//!  a ring of 40   32   40   40   40    not shown to be held, from the second search on
//! ```
//!
//! The search cannot see every root, so what it does not reach is never called garbage. Only the collector shows that.

use std::cmp::Reverse;
use std::io;

use culeak_record::{Extent, Holder, Sighting, SiteId, Step};
use culeak_report::{Made, recording};

use super::{Account, Map, Resources};
use crate::guest::Lock;

/// A site is searched once it has made so many objects, and again whenever that or what it holds has doubled.
const FIRST_SEARCH: u64 = 8;
/// An array keeps a few of the items that were taken out of it, so fewer than this show no pace.
const FEWEST_AMONG_GARBAGE: u64 = 16;
const MOST_PATHS: usize = 3;

pub struct Reachable {
    resources: &'static Resources,
    latest: Lock<Map<SiteId, Census>>,
}

#[derive(Clone, Copy, Default)]
struct Census {
    made: u64,
    live: u64,
    reached: u64,
}

/// The paths by which a search reached a site's objects, with the number on each.
pub type Reached = Vec<(Vec<Step>, u64)>;

#[derive(Debug, PartialEq)]
enum Answer {
    Held,
    Unreached,
    AsBefore,
}

impl Census {
    fn answer(self, earlier: Self, is_exit: bool) -> Answer {
        let made_since = self.made.saturating_sub(earlier.made);
        let expected_gain = earlier.reached * made_since / earlier.made.max(1);
        let keeps_pace = self.reached >= earlier.reached + expected_gain * 2 / 3;
        // The newest is not yet in any object.
        if self.reached + 1 >= self.live && self.reached > 0 {
            Answer::Held
        } else if is_exit
            && (self.reached <= earlier.reached / 2 || earlier.reached > 0 && made_since < earlier.made / 2)
        {
            // The locals that held them are gone, or too few were made since to show a pace.
            Answer::AsBefore
        } else if keeps_pace && (self.reached >= FEWEST_AMONG_GARBAGE || self.reached * 2 > self.live) {
            Answer::Held
        } else {
            Answer::Unreached
        }
    }
}

impl Reachable {
    pub(super) fn new(resources: &'static Resources) -> Self {
        Self { resources, latest: Lock::default() }
    }

    pub fn is_due(&self, account: &Account) -> bool {
        let (made, live) = (account.tally.total.get().count, account.tally.live_count());
        let latest = self.latest.lock().get(&account.site).copied().unwrap_or_default();
        is_searched(account) && live >= FIRST_SEARCH && (made / 2 >= latest.made || live / 2 >= latest.live)
    }

    /// The memory to look for: that of the sites which are due or, at exit, of all.
    pub fn wanted(&self, is_exit: bool) -> io::Result<Vec<Made>> {
        let accounts = self.resources.accounts.all();
        let due = accounts.filter(|account| if is_exit { is_searched(account) } else { self.is_due(account) });
        let due: Map<SiteId, ()> = due.map(|account| (account.site, ())).collect();
        self.resources.made_since(0, |account| due.contains_key(&account.site))
    }

    /// `reached` is `None` if the search did not finish.
    pub fn note(&self, site: SiteId, live: u64, reached: Option<Reached>, is_exit: bool) -> io::Result<()> {
        let accounts = self.resources.accounts.all().filter(|account| account.site == site);
        let made = accounts.map(|account| account.tally.total.get().count).sum();
        let mut latest = self.latest.lock();
        let earlier = latest.get(&site).copied().unwrap_or_default();
        let Some(reached) = reached else {
            latest.insert(site, Census { made, live, reached: earlier.reached * made / earlier.made.max(1) });
            return Ok(());
        };
        // An address keeps nothing alive, so it counts for nothing but a name.
        let (copies, paths): (Reached, Reached) =
            reached.into_iter().partition(|(path, _)| path.last() == Some(&Step::Address));
        let census = Census { made, live, reached: total(&paths) };
        latest.insert(site, Census { live: live.max(earlier.live), ..census });
        let has_most_addresses = total(&copies) * 2 > live;
        let mut holder = match census.answer(earlier, is_exit) {
            Answer::Held => by_main_paths(paths),
            Answer::AsBefore if earlier.reached > 0 || !has_most_addresses => return Ok(()),
            _ if has_most_addresses => by_main_paths(copies),
            _ => Holder { searched: Some(Extent::OwnVariables), ..Holder::default() },
        };
        let book = &self.resources.accounts.book;
        let files = book.lock().julia_files.clone();
        holder.statements = holder.paths.iter().flat_map(|path| recording::julia_statements(path, &files)).collect();
        book.lock().writer.holder(site, &Sighting { holder, objects: live })
    }
}

fn total(paths: &Reached) -> u64 {
    paths.iter().map(|(_, count)| count).sum()
}

fn by_main_paths(mut paths: Reached) -> Holder {
    let all = total(&paths);
    paths.sort_by_key(|&(_, count)| Reverse(count));
    let main_paths = paths.into_iter().take(MOST_PATHS).filter(|(_, count)| count * 5 >= all);
    Holder::at(main_paths.map(|(path, _)| path).collect())
}

fn is_searched(account: &Account) -> bool {
    account.operation.kind.is_memory() && account.is_programs()
}
