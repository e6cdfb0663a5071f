//! `cuMemCreate` and its mappings. The memory lives until its last handle is released, and its last mapping, binding and
//! exported descriptor are gone.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::fd::IntoRawFd;
use std::os::unix::net::UnixStream;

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
    pub memory: u32,
    _handle_types: u32,
    pub location: Location,
}

#[repr(C)]
pub struct Location {
    kind: u32,
    ordinal: i32,
}

impl Location {
    /// `None` for memory on the host.
    pub fn device(&self) -> Result<Option<Device>> {
        match self.kind {
            0 => Err(Error::InvalidValue),
            1 => Device::new(self.ordinal).map(Some),
            6 => Device::new(self.ordinal & 0xff).map(Some),
            _ => Ok(None),
        }
    }
}

pub struct Physical {
    memory: Option<Charge>,
    retains: u32,
    /// With its bindings.
    mappings: u32,
    descriptors: u32,
}

pub struct VirtualMemory {
    physical: Table<Physical>,
    /// The size and memory of the mapping at each address.
    mappings: BTreeMap<u64, (u64, Handle)>,
    /// The memory at each offset of each multicast object.
    bindings: BTreeMap<(Handle, u64), Handle>,
    /// The other end of each descriptor, which shows when that is closed.
    descriptors: Vec<(UnixStream, Handle)>,
}

impl VirtualMemory {
    pub const fn new(physical: Table<Physical>) -> Self {
        Self { physical, mappings: BTreeMap::new(), bindings: BTreeMap::new(), descriptors: Vec::new() }
    }

    pub fn adopt(&mut self, memory: Option<Charge>) -> Handle {
        self.physical.insert(None, Physical { memory, retains: 1, mappings: 0, descriptors: 0 })
    }

    fn let_go(&mut self, handle: Handle, count: impl FnOnce(&mut Physical) -> &mut u32) -> Result {
        let physical = self.physical.get(handle).map_err(|_| Error::InvalidValue)?;
        let count = count(physical);
        *count = count.checked_sub(1).ok_or(Error::InvalidValue)?;
        if physical.retains + physical.mappings + physical.descriptors > 0 {
            return Ok(());
        }
        self.unbind(handle, 0..u64::MAX)?;
        self.physical.remove(handle)
    }

    fn unbind(&mut self, multicast: Handle, offsets: std::ops::Range<u64>) -> Result {
        let undone: Vec<_> =
            self.bindings.extract_if((multicast, offsets.start)..(multicast, offsets.end), |_, _| true).collect();
        undone.into_iter().try_for_each(|(_, handle)| self.let_go(handle, |physical| &mut physical.mappings))
    }

    pub fn forget_closed_descriptors(&mut self) -> Result {
        let closed: Vec<_> = self.descriptors.extract_if(.., |(end, _)| end.read(&mut [0]).is_ok()).collect();
        closed.into_iter().try_for_each(|(_, handle)| self.let_go(handle, |physical| &mut physical.descriptors))
    }

    /// NVML does not count these for the process.
    pub fn bytes_that_only_descriptors_keep(&mut self, device: Device) -> u64 {
        let kept = self.physical.objects().filter(|physical| physical.retains + physical.mappings == 0);
        kept.filter_map(|physical| physical.memory.as_ref())
            .filter(|memory| memory.device == device)
            .map(|memory| memory.bytes)
            .sum()
    }

    fn mapped_in(&self, start: u64, bytes: u64) -> Option<Handle> {
        let (&address, &(length, handle)) = self.mappings.range(..start.saturating_add(bytes)).next_back()?;
        (address + length > start).then_some(handle)
    }
}

fn require_granules(bytes: u64) -> Result {
    require(bytes > 0 && bytes.is_multiple_of(GRANULARITY))
}

fn bind(to: Handle, offset: u64, handle: Handle) -> Result {
    let memory = &mut state().virtual_memory;
    memory.physical.get(handle)?.mappings += 1;
    require(memory.bindings.insert((to, offset), handle).is_none())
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
        let device = properties.ok_or(Error::InvalidValue)?.location.device()?;
        state().virtual_memory.forget_closed_descriptors()?;
        handle.fill(|| Ok(state().virtual_memory.adopt(device.map(|device| device.charge(bytes)).transpose()?)))
    }

    fn cuMemRelease @ 10020 (handle: Handle) {
        state().virtual_memory.let_go(handle, |physical| &mut physical.retains)
    }

    fn cuMemExportToShareableHandle @ 10020 (descriptor: Out<i32>, handle: Handle, _kind: u32, _flags: u64) {
        let memory = &mut state().virtual_memory;
        let (ours, theirs) = UnixStream::pair().map_err(|_| Error::OutOfMemory)?;
        ours.set_nonblocking(true).map_err(|_| Error::OutOfMemory)?;
        memory.physical.get(handle)?.descriptors += 1;
        memory.descriptors.push((ours, handle));
        descriptor.set(theirs.into_raw_fd())
    }

    fn cuMulticastCreate @ 12010 (handle: Out<Handle>, _properties: usize) {
        handle.fill(|| Ok(state().virtual_memory.adopt(None)))
    }

    fn cuMulticastAddDevice @ 12010 (multicast: Handle, _ordinal: i32) {
        state().virtual_memory.physical.get(multicast).map(drop)
    }

    fn cuMulticastBindMem @ 12010 (multicast: Handle, offset: u64, handle: Handle) {
        bind(multicast, offset, handle)
    }

    fn cuMulticastBindMem_v2 @ 13010 (multicast: Handle, _ordinal: i32, offset: u64, handle: Handle) {
        bind(multicast, offset, handle)
    }

    fn cuMulticastBindAddr_v2 @ 13010 (multicast: Handle, _ordinal: i32, offset: u64, address: u64) {
        let handle = state().virtual_memory.mapped_in(address, 1).ok_or(Error::InvalidValue)?;
        bind(multicast, offset, handle)
    }

    fn cuLogicalEndpointBindMem @ 13050 (endpoint: u32, _ordinal: i32, offset: u64, handle: Handle) {
        bind(endpoint.into(), offset, handle)
    }

    fn cuLogicalEndpointDestroy @ 13050 (endpoint: u32) {
        state().virtual_memory.unbind(endpoint.into(), 0..u64::MAX)
    }

    fn cuMulticastUnbind @ 12010 (multicast: Handle, _ordinal: i32, offset: u64, bytes: u64) {
        state().virtual_memory.unbind(multicast, offset..offset + bytes)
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
