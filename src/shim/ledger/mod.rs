//! What is alive and who owns it. Safe code over plain events, which keeps the record true after each of them.
//!
//! Each part has one job, and uses only the parts under it:
//!
//! ```text
//!  Contexts  Owners  Failures  Refusals    what an event means for more than one resource
//!  Costs  Graphs  Sleepers                 what is taken and given back without a call of its own
//!  Holders  Reachable  Pointers  Survivors what is learnt of live resources from outside
//!  Segments  Backward                      which memory a block was cut from, and which line a gradient is for
//!  Resources                               what is alive, by address or handle
//!  Accounts                                each site's counters
//!  Book                                    the record's entries, each written once
//! ```
//!
//! Locks are taken in that order too. `journal` is a quicker way to the last three, for a pool's blocks.

#![forbid(unsafe_code)]

mod accounts;
mod backward;
mod book;
mod contexts;
mod costs;
mod failures;
mod graphs;
mod holders;
mod journal;
mod live;
mod mappings;
mod objects;
mod owners;
mod pointers;
mod reachable;
mod refusals;
mod resources;
mod segments;
mod since;
mod sleepers;
pub mod stream;
mod survivors;
#[cfg(test)]
mod tests;

use std::io;

use culeak_record::Writer;
use culeak_record::layout::Header;

pub use self::accounts::Account;
use self::accounts::Accounts;
use self::backward::Backward;
pub use self::backward::Node;
use self::book::Book;
pub use self::book::{Operation, Unnamed};
pub use self::contexts::{Context, Contexts};
use self::costs::Costs;
use self::failures::Failures;
pub use self::failures::Shortage;
use self::graphs::Graphs;
pub use self::graphs::MemoryNode;
use self::holders::Holders;
pub use self::journal::Upkeep;
pub use self::live::{ContextId, Key, Space};
pub use self::mappings::{Descriptor, Link, Mappings};
use self::objects::Objects;
pub use self::owners::OwnerId;
use self::owners::Owners;
use self::pointers::Pointers;
pub use self::pointers::{Pointer, Target};
use self::reachable::Reachable;
pub use self::reachable::Reached;
use self::refusals::Refusals;
use self::resources::Resources;
pub use self::resources::{Ending, Resource, Withdrawn};
use self::segments::Segments;
pub use self::segments::{Home, KnownSegment, MOST_POOLS};
use self::sleepers::Sleepers;
use self::survivors::Survivors;
use crate::guest::Lock;

pub type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// Its parts are never freed, since other threads still run as the process exits.
pub struct Ledger {
    pub header: &'static Header,
    pub book: &'static Lock<Book>,
    pub accounts: &'static Accounts,
    pub resources: &'static Resources,
    pub failures: Failures,
    pub contexts: Contexts,
    pub owners: Owners,
    pub refusals: Refusals,
    pub holders: Holders,
    pub reachable: Reachable,
    pub costs: Costs,
    pub graphs: Graphs,
    /// By address, how many times another process's memory has been opened beyond the first.
    pub further_opens: Lock<Map<u64, u32>>,
    pub backward: Backward,
    pub pointers: Pointers,
    pub survivors: Survivors,
    pub sleepers: Sleepers,
    pub segments: &'static Segments,
    pub mappings: &'static Lock<Mappings>,
}

impl Ledger {
    /// `seconds` gives the exact time. Events bring a rough one, which is cheaper.
    pub fn new(writer: Writer, seconds: fn() -> f64) -> Self {
        let resources = &*Box::leak(Box::new(Resources::new(Accounts::new(writer, seconds))));
        let accounts = &resources.accounts;
        let objects = &*Box::leak(Box::new(Objects::new(accounts)));
        let segments = &*Box::leak(Box::new(Segments::new(resources)));
        let mappings = &*Box::leak(Box::default());
        Self {
            header: accounts.header,
            book: &accounts.book,
            accounts,
            resources,
            failures: Failures::new(resources),
            contexts: Contexts::new(resources, objects),
            owners: Owners::new(resources, objects),
            refusals: Refusals::new(resources, segments),
            holders: Holders::new(resources, mappings),
            reachable: Reachable::new(resources),
            costs: Costs::new(resources),
            graphs: Graphs::new(resources),
            further_opens: Lock::default(),
            backward: Backward::new(accounts),
            pointers: Pointers::new(resources),
            survivors: Survivors::new(resources),
            sleepers: Sleepers::new(resources),
            segments,
            mappings,
        }
    }

    /// A success also shows that the program has got over any failure to make as much.
    #[inline(always)]
    pub fn make(&self, site: &'static Account, made: Resource, now: f64) -> io::Result<()> {
        self.resources.make(site, made, now)?;
        self.failures.note_success(site.operation, made.bytes);
        Ok(())
    }
}
