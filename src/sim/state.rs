//! Every object but plain allocations, behind one lock. Take it before an arena's, never after.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use crate::api::{Error, Handle, Result};
use crate::budget::Charge;
use crate::context::{Context, Contexts};
use crate::graph::{Executable, Graph, Node};
use crate::graph_memory::GraphMemory;
use crate::host::HostMemory;
use crate::log::Log;
use crate::module::{Kernel, Module};
use crate::pool::Pools;
use crate::sharing::Opened;
use crate::stream::Stream;
use crate::virtual_memory::VirtualMemory;

pub struct State {
    pub contexts: Contexts,
    pub host: BTreeMap<u64, HostMemory>,
    pub pools: Pools,
    pub virtual_memory: VirtualMemory,
    pub opened: Vec<Opened>,
    pub external: Table<()>,
    pub arrays: Table<Charge>,
    pub textures: Table<()>,
    pub surfaces: Table<()>,
    pub streams: Table<Stream>,
    pub events: Table<()>,
    pub modules: Table<Module>,
    pub kernels: Table<Kernel>,
    pub green_contexts: Table<Charge>,
    pub graphs: Table<Graph>,
    pub nodes: Table<Node>,
    pub graph_memory: GraphMemory,
    pub executables: Table<Executable>,
    pub log: Log,
}

pub fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        contexts: Contexts::new(),
        host: BTreeMap::new(),
        pools: Pools::new(Table::of_pointers(1)),
        virtual_memory: VirtualMemory::new(Table::of_pointers(2)),
        opened: Vec::new(),
        external: Table::of_pointers(3),
        arrays: Table::of_pointers(4),
        textures: Table::of_numbers(),
        surfaces: Table::of_numbers(),
        streams: Table::of_pointers(5),
        events: Table::of_pointers(6),
        modules: Table::of_pointers(7),
        kernels: Table::of_pointers(8),
        graphs: Table::of_pointers(9),
        nodes: Table::of_pointers(11),
        graph_memory: GraphMemory::new(),
        green_contexts: Table::of_pointers(12),
        executables: Table::of_pointers(10),
        log: Log::new(),
    });
    STATE.lock().expect("a panic ends the process")
}

impl State {
    pub fn drop_objects_of(&mut self, context: Context) {
        self.host.retain(|_, memory| memory.context != context);
        self.opened.retain(|opened| opened.context != context);
        self.external.drop_all_of(context);
        self.arrays.drop_all_of(context);
        self.textures.drop_all_of(context);
        self.surfaces.drop_all_of(context);
        self.streams.drop_all_of(context);
        self.events.drop_all_of(context);
        self.modules.drop_all_of(context);
        self.kernels.drop_all_of(context);
        self.executables.drop_all_of(context);
    }
}

/// Objects of one type. The handle that was last given up is the next to be given out.
pub struct Table<T> {
    first: Handle,
    step: u64,
    slots: Vec<Option<(Option<Context>, T)>>,
    vacant: Vec<usize>,
}

impl<T> Table<T> {
    /// Handles that look like pointers, and differ from those of a table with another `family`.
    const fn of_pointers(family: u64) -> Self {
        Self { first: 0x0c00_0000_0000 + (family << 32), step: 64, slots: Vec::new(), vacant: Vec::new() }
    }

    const fn of_numbers() -> Self {
        Self { first: 1, step: 1, slots: Vec::new(), vacant: Vec::new() }
    }

    /// The object ends with its `owner`, if it has one.
    pub fn insert(&mut self, owner: Option<Context>, object: T) -> Handle {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[index] = Some((owner, object));
        self.first + index as u64 * self.step
    }

    fn index(&self, handle: Handle) -> Option<usize> {
        let offset = handle.checked_sub(self.first).filter(|offset| offset.is_multiple_of(self.step))?;
        Some((offset / self.step) as usize).filter(|&index| index < self.slots.len())
    }

    pub fn get(&mut self, handle: Handle) -> Result<&mut T> {
        let slot = self.index(handle).and_then(|index| self.slots[index].as_mut());
        slot.map(|(_, object)| object).ok_or(Error::InvalidHandle)
    }

    pub fn remove(&mut self, handle: Handle) -> Result {
        let index = self.index(handle).ok_or(Error::InvalidHandle)?;
        self.slots[index].take().ok_or(Error::InvalidHandle)?;
        self.vacant.push(index);
        Ok(())
    }

    pub fn objects(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().flatten().map(|(_, object)| object)
    }

    fn drop_all_of(&mut self, context: Context) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            if slot.take_if(|(owner, _)| *owner == Some(context)).is_some() {
                self.vacant.push(index);
            }
        }
    }
}
