//! Devices and what they say of themselves.

use crate::api::{Error, Out, Result, api, require};
use crate::config::config;

/// One of the process's own ordinals, checked.
#[derive(Clone, Copy, PartialEq)]
pub struct Device(u8);

impl Device {
    pub fn new(ordinal: i32) -> Result<Self> {
        let known = u8::try_from(ordinal).ok().filter(|&index| usize::from(index) < config().devices.len());
        known.map(Self).ok_or(Error::InvalidDevice)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn ordinal(self) -> i32 {
        self.0.into()
    }

    /// The machine's number for this device, which `CUDA_VISIBLE_DEVICES` does not change.
    pub fn number(self) -> usize {
        config().devices[self.index()]
    }

    pub fn uuid(self) -> [u8; 16] {
        let mut uuid = *b"simulated GPU  \0";
        uuid[15] = self.number() as u8;
        uuid
    }
}

pub const MULTIPROCESSORS: i32 = 132;
pub const THREADS_PER_MULTIPROCESSOR: i32 = 2048;

api! {
    fn cuDeviceGetCount @ 2000 (count: Out<i32>) {
        count.set(config().devices.len() as i32)
    }

    fn cuDeviceGet @ 2000 (device: Out<i32>, ordinal: i32) {
        device.set(Device::new(ordinal)?.ordinal())
    }

    fn cuDeviceGetName @ 2000 (buffer: *mut u8, room: i32, ordinal: i32) {
        const NAME: &[u8] = b"Simulated H100";
        Device::new(ordinal)?;
        require(!buffer.is_null() && room > 0)?;
        let length = NAME.len().min(room as usize - 1);
        // SAFETY: the caller's buffer holds `room` bytes.
        unsafe {
            buffer.copy_from(NAME.as_ptr(), length);
            buffer.add(length).write(0);
        }
        Ok(())
    }

    fn cuDeviceGetUuid @ 9020 | cuDeviceGetUuid_v2 @ 11040 (uuid: Out<[u8; 16]>, ordinal: i32) {
        uuid.set(Device::new(ordinal)?.uuid())
    }

    fn cuDeviceTotalMem_v2 @ 3020 (bytes: Out<u64>, ordinal: i32) {
        Device::new(ordinal)?;
        bytes.set(config().capacity)
    }

    fn cuDeviceGetAttribute @ 2000 (value: Out<i32>, attribute: u32, ordinal: i32) {
        Device::new(ordinal)?;
        value.set(match attribute {
            16 => MULTIPROCESSORS,
            39 => THREADS_PER_MULTIPROCESSOR,
            75 => 9,                   // The major compute capability.
            41 | 83 | 102 | 115 => 1,  // Unified addressing, managed memory, virtual memory and pools.
            _ => 0,
        })
    }
}
