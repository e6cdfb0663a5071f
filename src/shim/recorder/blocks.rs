//! Records the blocks that a framework's pool cuts from its segments.

use std::io;

use culeak_record::Kind;

use super::Recorder;
use crate::ledger::{ContextId, Ending, Key, Resource, Shortage, Space};

impl Recorder<'_> {
    #[inline]
    pub fn block_made(&mut self, pool: &'static str, device: Option<u32>, address: u64, bytes: u64) -> io::Result<()> {
        if self.local.segment_searches != 0 {
            self.recognise_segment(address, bytes)?;
        }
        let site = self.site(Kind::Block, pool, device)?;
        let block = Resource { key: Key { space: Space::Block, id: address }, bytes, context: ContextId::NONE };
        self.ledger.make(site, &mut self.local.pace, block, self.now).map(drop)
    }

    #[inline]
    pub fn block_freed(&mut self, address: u64) -> io::Result<()> {
        let ending = self.ending();
        self.ledger.end(Key { space: Space::Block, id: address }, ending)
    }

    pub fn block_failed(
        &mut self,
        pool: &'static str,
        device: Option<u32>,
        bytes: u64,
        idle: Option<u64>,
    ) -> io::Result<()> {
        let site = self.site(Kind::Block, pool, device)?;
        self.fail_at(site, |shortage| Shortage {
            requested_bytes: Some(bytes),
            idle_bytes: idle.or(shortage.idle_bytes),
            ..shortage
        })
    }

    /// CuPy tells nobody of the end of an array that has outlived its pool, but frees its segment. One that it
    /// has split is never freed, so only a block at the start can be left.
    #[cold]
    pub(super) fn end_orphan_at(&mut self, segment: u64, ending: Ending) -> io::Result<()> {
        let key = Key { space: Space::Block, id: segment };
        match self.ledger.find(key) {
            Some((_, account)) if account.call.api == crate::package::CUPY => self.ledger.end(key, ending),
            _ => Ok(()),
        }
    }

    /// A pool takes a segment for a block, which then starts at its start or, if it was mapped, ends inside it.
    #[cold]
    fn recognise_segment(&mut self, address: u64, bytes: u64) -> io::Result<()> {
        self.local.segment_searches -= 1;
        let ends = [address, address.saturating_add(bytes.saturating_sub(1))];
        let backings = ends.map(|end| self.ledger.mappings.lock().backing_at(end));
        let keys = backings.into_iter().flatten().chain([Key { space: Space::Address, id: address }]);
        keys.filter_map(|key| self.ledger.find(key)).try_for_each(|(_, account)| self.ledger.mark_segment(account))
    }
}
