//! The memory that graphs allocate. A node only fixes an address, and each launch of its graph allocates there.
//!
//! ```text
//!  capture, or a new node    the line, by address
//!  instantiation             the executable's list of allocations and frees
//!  each launch               books that list
//! ```
//!
//! The driver keeps what graphs have freed in a reserve, until that is trimmed.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use super::{Account, ContextId, Ending, Key, Map, Resource, Resources, Space};
use crate::guest::Lock;

/// The driver uses a destroyed graph's addresses again.
const MOST_PLANNED: usize = 1 << 16;

pub struct Graphs {
    resources: &'static Resources,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    planned: Map<u64, &'static Account>,
    executables: Map<u64, Arc<[MemoryNode]>>,
    /// The addresses that have been booked, and may be live.
    booked: HashSet<u64>,
    /// By device.
    reserves: Map<u32, Key>,
}

#[derive(Clone, Copy)]
pub enum MemoryNode {
    Allocate { address: u64, bytes: u64, site: &'static Account },
    Free { address: u64 },
}

fn key(id: u64) -> Key {
    Key { space: Space::Address, id }
}

impl Graphs {
    pub(super) fn new(resources: &'static Resources) -> Self {
        Self { resources, state: Lock::default() }
    }

    pub fn plan(&self, address: u64, site: &'static Account) {
        let planned = &mut self.state.lock().planned;
        if planned.len() == MOST_PLANNED {
            planned.clear();
        }
        planned.insert(address, site);
    }

    pub fn site_planned_at(&self, address: u64) -> Option<&'static Account> {
        self.state.lock().planned.get(&address).copied()
    }

    /// It replaces what an earlier executable with this handle had.
    pub fn set_nodes(&self, executable: u64, nodes: Vec<MemoryNode>) {
        let executables = &mut self.state.lock().executables;
        if nodes.is_empty() {
            executables.remove(&executable)
        } else {
            executables.insert(executable, nodes.into())
        };
    }

    pub fn nodes_of(&self, executable: u64) -> Option<Arc<[MemoryNode]>> {
        self.state.lock().executables.get(&executable).cloned()
    }

    /// An allocation at a live address ends the earlier one, as a graph that frees on launch does.
    pub fn launch(&self, nodes: &[MemoryNode], device: u32, now: f64) -> io::Result<()> {
        // They come out of the reserve, which would otherwise count twice at the peak.
        self.settle_reserve(device, 0, now)?;
        nodes.iter().try_for_each(|node| match *node {
            MemoryNode::Allocate { address, bytes, site } => {
                self.state.lock().booked.insert(address);
                self.resources.end(key(address), Ending::Freed)?;
                let made = Resource { key: key(address), bytes, context: ContextId::NONE };
                self.resources.make(site, made, now)
            }
            MemoryNode::Free { address } => self.resources.end(key(address), Ending::Freed),
        })
    }

    pub fn has_reserve(&self, device: u32) -> bool {
        self.state.lock().reserves.contains_key(&device)
    }

    pub fn open_reserve(&self, device: u32, site: &'static Account, now: f64) -> io::Result<()> {
        let key = self.resources.fresh_key(Space::Numbered);
        self.state.lock().reserves.insert(device, key);
        self.resources.make(site, Resource { key, bytes: 0, context: ContextId::NONE }, now)
    }

    /// `reserved` is the driver's figure, which includes what is in use.
    pub fn settle_reserve(&self, device: u32, reserved: u64, now: f64) -> io::Result<()> {
        let mut state = self.state.lock();
        let Some((reserve, _)) = state.reserves.get(&device).and_then(|&key| self.resources.find(key)) else {
            return Ok(());
        };
        let mut in_use = 0;
        state.booked.retain(|&address| {
            let live = self.resources.find(key(address));
            in_use +=
                live.filter(|(_, site)| site.operation.device == Some(device)).map_or(0, |(entry, _)| entry.bytes());
            live.is_some()
        });
        self.resources
            .resize(reserve.key(), reserved.saturating_sub(in_use) as i64 - reserve.bytes() as i64, now)
            .map(drop)
    }
}
