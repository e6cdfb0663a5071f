//! `cuMemCreate` and its mappings. The memory lives until its last handle is released and its last mapping is gone.

use std::collections::BTreeMap;

use crate::MIB;
use crate::api::{Error, Handle, Out, Result, api, require};
use crate::arena::{self, Backing, Range};
use crate::budget::Charge;
use crate::device::Device;
use crate::state::{Table, state};

const GRANULARITY: u64 = 2 * MIB;

/// How both `CUmemAllocationProp` and `CUmemPoolProps` begin.
#[repr(C)]
pub struct Properties {
    _allocation_type: u32,
    _handle_types: u32,
    location_type: u32,
    location: i32,
}

impl Properties {
    /// `None` for memory on the host.
    pub fn device(&self) -> Result<Option<Device>> {
        match self.location_type {
            0 => Err(Error::InvalidValue),
            1 => Device::new(self.location).map(Some),
            _ => Ok(None),
        }
    }
}

pub struct Physical {
    _memory: Option<Charge>,
    retains: u32,
    mappings: u32,
}

pub struct VirtualMemory {
    physical: Table<Physical>,
    /// The size and memory of the mapping at each address.
    mappings: BTreeMap<u64, (u64, Handle)>,
}

impl VirtualMemory {
    pub const fn new(physical: Table<Physical>) -> Self {
        Self { physical, mappings: BTreeMap::new() }
    }

    pub fn adopt(&mut self, memory: Option<Charge>) -> Handle {
        self.physical.insert(None, Physical { _memory: memory, retains: 1, mappings: 0 })
    }

    fn let_go(&mut self, handle: Handle, count: impl FnOnce(&mut Physical) -> &mut u32) -> Result {
        let physical = self.physical.get(handle).map_err(|_| Error::InvalidValue)?;
        let count = count(physical);
        *count = count.checked_sub(1).ok_or(Error::InvalidValue)?;
        if physical.retains + physical.mappings == 0 { self.physical.remove(handle) } else { Ok(()) }
    }

    fn mapped_in(&self, start: u64, bytes: u64) -> Option<Handle> {
        let (&address, &(length, handle)) = self.mappings.range(..start.saturating_add(bytes)).next_back()?;
        (address + length > start).then_some(handle)
    }
}

fn require_granules(bytes: u64) -> Result {
    require(bytes > 0 && bytes.is_multiple_of(GRANULARITY))
}

api! {
    fn cuMemGetAllocationGranularity @ 10020 (bytes: Out<u64>, _properties: usize, _option: u32) {
        bytes.set(GRANULARITY)
    }

    fn cuMemAddressReserve @ 10020 (address: Out<u64>, bytes: u64, _alignment: u64, _hint: u64, _flags: u64) {
        require_granules(bytes)?;
        address.fill(|| arena::place(Range { bytes, context: None, backing: Backing::Reserved }))
    }

    fn cuMemAddressFree @ 10020 (address: u64, bytes: u64) {
        require(state().virtual_memory.mapped_in(address, bytes).is_none())?;
        arena::remove(address, |backing| matches!(backing, Backing::Reserved))
    }

    fn cuMemCreate @ 10020 (handle: Out<Handle>, bytes: u64, properties: Option<&Properties>, _flags: u64) {
        require_granules(bytes)?;
        let device = properties.ok_or(Error::InvalidValue)?.device()?;
        handle.fill(|| Ok(state().virtual_memory.adopt(device.map(|device| device.charge(bytes)).transpose()?)))
    }

    fn cuMemRelease @ 10020 (handle: Handle) {
        state().virtual_memory.let_go(handle, |physical| &mut physical.retains)
    }

    fn cuMemRetainAllocationHandle @ 11000 (handle: Out<Handle>, address: u64) {
        handle.fill(|| {
            let memory = &mut state().virtual_memory;
            let handle = memory.mapped_in(address, 1).ok_or(Error::InvalidValue)?;
            memory.physical.get(handle)?.retains += 1;
            Ok(handle)
        })
    }

    fn cuMemMap @ 10020 (address: u64, bytes: u64, offset: u64, handle: Handle, _flags: u64) {
        require_granules(bytes)?;
        let (start, reserved) = arena::surrounding(address).ok_or(Error::InvalidValue)?;
        let memory = &mut state().virtual_memory;
        require(offset == 0 && bytes <= start + reserved - address && memory.mapped_in(address, bytes).is_none())?;
        memory.physical.get(handle)?.mappings += 1;
        memory.mappings.insert(address, (bytes, handle));
        Ok(())
    }

    /// One call may undo several neighbouring mappings.
    fn cuMemUnmap @ 10020 (address: u64, bytes: u64) {
        let memory = &mut state().virtual_memory;
        require(memory.mappings.get(&address).is_some_and(|&(length, _)| length <= bytes))?;
        let undone: Vec<_> = memory.mappings.extract_if(address..address.saturating_add(bytes), |_, _| true).collect();
        undone.into_iter().try_for_each(|(_, (_, handle))| memory.let_go(handle, |physical| &mut physical.mappings))
    }

    fn cuMemSetAccess @ 10020 (address: u64, bytes: u64, _descriptions: usize, _count: usize) {
        require(state().virtual_memory.mapped_in(address, bytes).is_some())
    }
}
