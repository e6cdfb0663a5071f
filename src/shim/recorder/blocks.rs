//! Records the blocks that a framework's pool cuts from its segments.

use std::io;

use culeak_record::Kind;
use culeak_report::pools::{self, Blocks};

use super::resources::SEGMENT_SEARCHES;
use super::sites::Pass;
use super::{Engine, Placement, Recorder};
use crate::guest::{ProcessLock, on_own_stack};
use crate::ledger::{Account, ContextId, Ending, Home, Key, Map, Operation, Resource, Shortage};
use crate::stack::Registers;

const LARGEST_ROUNDING: u64 = 32 << 20;

/// The share of a device that a pool may take, by its number and the device's. It can be set before there is a record.
pub static FRACTIONS: ProcessLock<Option<Map<(u8, u32), f64>>> = ProcessLock::new(None);

impl Recorder<'_> {
    #[inline(never)]
    pub fn block_made(
        &mut self,
        pool: &'static Blocks,
        device: Option<u32>,
        address: u64,
        bytes: u64,
    ) -> io::Result<()> {
        self.block_made_from(Registers::here(), pool, device, address, bytes)
    }

    /// `start` is in a frame of the hook's that is still live.
    #[inline(always)]
    pub fn block_made_from(
        &mut self,
        start: Registers,
        pool: &'static Blocks,
        device: Option<u32>,
        address: u64,
        bytes: u64,
    ) -> io::Result<()> {
        if self.local.segment_searches != 0 {
            self.recognise_segment(pool, address, bytes)?;
        }
        let site = self.site_of_block(start, pool, device)?;
        self.add_block(site, pool, address, bytes)
    }

    #[inline(never)]
    fn site_of_block(&mut self, start: Registers, pool: &Blocks, device: Option<u32>) -> io::Result<&'static Account> {
        let (backward, engine) = (&self.ledger.backward, self.thread.engine.get());
        let pass = backward.caller().filter(|_| engine != Engine::Outside).map(|caller| match engine {
            Engine::Evaluating(node) => Pass { caller, origin: backward.forward_of(node).unwrap_or(caller) },
            _ => Pass { caller, origin: caller },
        });
        self.site_from(start, Operation { kind: Kind::Block, api: pool.api, device }, pass)
    }

    /// For a pool that does not say where its block is. One in memory that CUDA does not know is left out.
    pub fn block_cut(
        &mut self,
        start: Registers,
        pool: &'static Blocks,
        allocator: u64,
        address: u64,
        bytes: u64,
    ) -> io::Result<()> {
        self.local.latest_segment = self.ledger.segments.around(pool, allocator, address, self.ledger.mappings);
        let Some(segment) = self.local.latest_segment.map(|known| known.account) else { return Ok(()) };
        self.ledger.segments.note_pool(pool);
        if !segment.has_pool() {
            self.ledger.accounts.mark_segment(segment, pool.api)?;
        }
        self.expect_pools_on(pool);
        let site = self.block_site(start, pool, Home::of(segment))?;
        self.add_block(site, pool, address, bytes)
    }

    /// A block of this pool's may become another's segment.
    #[inline]
    pub(super) fn expect_pools_on(&mut self, pool: &Blocks) {
        if pool.may_supply_pools {
            self.local.segment_searches = SEGMENT_SEARCHES;
        }
    }

    /// A request to such a pool failed.
    pub fn block_refused(&mut self, pool: &'static Blocks, allocator: u64, bytes: u64) -> io::Result<()> {
        let home = match self.ledger.segments.home_of(allocator) {
            Some(home) => home,
            None => Home { kind: Kind::Block, device: self.place(Placement::Device)?.device },
        };
        let site = self.block_site(Registers::here(), pool, home)?;
        self.pool_failed(site, pool, bytes, None)
    }

    #[inline(always)]
    fn add_block(&mut self, site: &'static Account, pool: &Blocks, address: u64, bytes: u64) -> io::Result<()> {
        let block = Resource { key: Key::block(pool, address), bytes, context: ContextId::NONE };
        self.ledger.make(site, block, self.now)
    }

    #[inline(always)]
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
        let site = self.site_of_block(Registers::here(), pool, device)?;
        self.pool_failed(site, pool, bytes, idle)
    }

    /// If the device had room, the pool has a limit of its own. Where that is not known, the pool's size stands for it.
    fn pool_failed(&mut self, site: &Account, pool: &Blocks, bytes: u64, idle: Option<u64>) -> io::Result<()> {
        let stated =
            site.operation.device.and_then(|device| FRACTIONS.lock().as_ref()?.get(&(pool.number, device)).copied());
        let stated =
            stated.and_then(|fraction| Some((fraction * on_own_stack(|| self.local.driver.memory())?.1 as f64) as u64));
        let limit = stated.or(self.ledger.failures.bytes_in_segments(site.operation.device));
        self.fail_at(site, |shortage| {
            // The pool asks the driver for whole segments.
            let had_room = shortage.free_bytes.is_some_and(|free| free >= bytes.saturating_add(LARGEST_ROUNDING));
            let limit_bytes = limit.filter(|_| had_room);
            Shortage { requested_bytes: Some(bytes), idle_bytes: idle.or(shortage.idle_bytes), limit_bytes, ..shortage }
        })
    }

    /// A segment that has been split is never freed, so only a block at its start can be left.
    #[cold]
    pub(super) fn end_orphan_at(&mut self, segment: u64, ending: Ending) -> io::Result<()> {
        let mut pools = pools::ALL.iter().map(|pool| &pool.blocks).filter(|pool| pool.may_be_orphaned);
        pools.try_for_each(|pool| self.ledger.resources.end(Key::block(pool, segment), ending))
    }

    /// A pool takes a segment for a block, which then starts at its start or, if it was mapped, ends inside it.
    #[cold]
    fn recognise_segment(&mut self, pool: &Blocks, address: u64, bytes: u64) -> io::Result<()> {
        self.local.segment_searches -= 1;
        self.ledger.segments.note_pool(pool);
        let ends = [address, address.saturating_add(bytes.saturating_sub(1))];
        let backings = ends.map(|end| self.ledger.mappings.lock().backing_at(end));
        let mapped = backings.into_iter().flatten().filter_map(|key| Some(self.ledger.resources.find(key)?.1));
        let mut segments = mapped.chain(self.ledger.segments.starting_at(pool, address)).filter(|one| !one.has_pool());
        segments.try_for_each(|account| self.ledger.accounts.mark_segment(account, pool.api))
    }
}
