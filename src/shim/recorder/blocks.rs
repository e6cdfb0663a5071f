//! Records the blocks that a framework's pool cuts from its segments.

use std::io;

use culeak_record::Kind;
use culeak_report::pools::{self, Blocks};

use super::Recorder;
use crate::ledger::{ContextId, Ending, Key, Resource, Shortage, Space};

impl Recorder<'_> {
    #[inline]
    pub fn block_made(
        &mut self,
        pool: &'static Blocks,
        device: Option<u32>,
        address: u64,
        bytes: u64,
    ) -> io::Result<()> {
        if self.local.segment_searches != 0 {
            self.recognise_segment(pool, address, bytes)?;
        }
        let site = self.site(Kind::Block, pool.api, device)?;
        let block = Resource { key: Key::block(pool, address), bytes, context: ContextId::NONE };
        self.ledger.make(site, &mut self.local.lane_choice, block, self.now)
    }

    #[inline]
    pub fn block_freed(&mut self, pool: &Blocks, address: u64) -> io::Result<()> {
        let ending = self.ending();
        self.ledger.resources.end(Key::block(pool, address), ending)
    }

    pub fn block_failed(
        &mut self,
        pool: &'static Blocks,
        device: Option<u32>,
        bytes: u64,
        idle: Option<u64>,
    ) -> io::Result<()> {
        let site = self.site(Kind::Block, pool.api, device)?;
        self.fail_at(site, |shortage| Shortage {
            requested_bytes: Some(bytes),
            idle_bytes: idle.or(shortage.idle_bytes),
            ..shortage
        })
    }

    /// A segment that has been split is never freed, so only a block at its start can be left.
    #[cold]
    pub(super) fn end_orphan_at(&mut self, segment: u64, ending: Ending) -> io::Result<()> {
        let mut pools = pools::with_blocks().filter(|pool| pool.may_be_orphaned);
        pools.try_for_each(|pool| self.ledger.resources.end(Key::block(pool, segment), ending))
    }

    /// A pool takes a segment for a block, which then starts at its start or, if it was mapped, ends inside it.
    #[cold]
    fn recognise_segment(&mut self, pool: &Blocks, address: u64, bytes: u64) -> io::Result<()> {
        self.local.segment_searches -= 1;
        let ends = [address, address.saturating_add(bytes.saturating_sub(1))];
        let backings = ends.map(|end| self.ledger.mappings.lock().backing_at(end));
        let keys = backings.into_iter().flatten().chain([Key { space: Space::Address, id: address }]);
        keys.filter_map(|key| self.ledger.resources.find(key))
            .try_for_each(|(_, account)| self.ledger.accounts.mark_segment(account, pool.api))
    }
}
