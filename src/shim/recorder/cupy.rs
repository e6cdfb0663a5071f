//! Records CuPy's blocks. It tells nobody of the end of an array that has outlived its pool, but frees its segment.

use std::io;

use super::Recorder;
use crate::guest::lock;
use crate::ledger::{Ending, Key, Space};

const POOL: &str = "cupy";

impl Recorder<'_> {
    /// An address of 0 is a request that failed.
    pub fn cupy_made(&mut self, device: Option<u32>, address: u64, bytes: u64) -> io::Result<()> {
        if address == 0 {
            return self.block_failed(POOL, device, bytes, None);
        }
        lock(&self.ledger.cupy_blocks).insert(address);
        self.block_made(POOL, device, address, bytes)
    }

    pub fn cupy_freed(&mut self, address: u64) -> io::Result<()> {
        lock(&self.ledger.cupy_blocks).remove(&address);
        self.block_freed(address)
    }

    #[cold]
    pub(super) fn end_orphans_in(&mut self, segment: u64, bytes: u64, ending: Ending) -> io::Result<()> {
        let inside = segment..segment.saturating_add(bytes);
        let orphans: Vec<u64> = lock(&self.ledger.cupy_blocks).extract_if(inside, |_| true).collect();
        orphans.into_iter().try_for_each(|id| self.ledger.end(Key { space: Space::Block, id }, ending))
    }
}
