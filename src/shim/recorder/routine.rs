//! Records a pool's block from a known site, or its free, with as little code as will do.
//!
//! That is nearly every event of a PyTorch or JAX program, and each finds the processor's caches full of their code. So its cost
//! follows the amount of code that runs. The ordinary way saves `errno`, prepares to be abandoned, and posts to the site's
//! counters. This way needs none of it, because it only looks at what the thread already knows and appends to the journal:
//!
//! ```text
//!  routine     known trail ─▶ live table ─▶ journal           gives up, with nothing changed, at anything new
//!  ordinary    catch up ─▶ walk ─▶ counters ─▶ live table
//! ```

use std::sync::atomic::Ordering::Relaxed;

use culeak_record::Kind;
use culeak_report::pools::Blocks;

use super::{Engine, InHook, Recorder, Scope, Thread};
use crate::guest::{clock, stop};
use crate::ledger::{Account, Home, Key, Operation, Upkeep};
use crate::session;
use crate::stack::Registers;

/// Returns whether the block has been recorded. `start` must be what the ordinary way is given otherwise.
#[inline(always)]
pub fn try_block_made(start: Registers, pool: &Blocks, device: Option<u32>, address: u64, bytes: u64) -> bool {
    try_append(|recorder| {
        if recorder.local.segment_searches != 0 {
            return None;
        }
        let origin = match recorder.thread.engine.get() {
            Engine::Outside => None,
            Engine::Evaluating(_) => return None,
            Engine::AfterNode | Engine::InPass => recorder.ledger.backward.caller_index(),
        };
        let account = recorder.known_account(start, Operation { kind: Kind::Block, api: pool.api, device }, origin)?;
        recorder.append_block(account, Key::block(pool, address), bytes)
    })
}

/// The same, for a pool that does not say where its block is.
#[inline(always)]
pub fn try_block_cut(start: Registers, pool: &Blocks, allocator: u64, address: u64, bytes: u64) -> bool {
    try_append(|recorder| {
        let segment = recorder.local.latest_segment.as_ref()?;
        let Home { kind, device } = recorder.ledger.segments.home_in(segment, pool, allocator, address)?;
        // Its block may be for another thread's line. Before the first such block, no trail is a frameless thread's.
        if recorder.session.has_frameless_blocks.load(Relaxed) && recorder.is_frameless() {
            return None;
        }
        let account = recorder.known_account(start, Operation { kind, api: pool.api, device }, None)?;
        recorder.expect_pools_on(pool);
        recorder.append_block(account, Key::block(pool, address), bytes)
    })
}

/// Returns whether the free has been recorded.
#[inline(always)]
pub fn try_block_freed(pool: &Blocks, address: u64) -> bool {
    try_append(|recorder| {
        let ending = recorder.ending_outside_julia()?;
        recorder.ledger.append_free(Key::block(pool, address), ending)
    })
}

#[inline(always)]
pub fn try_begin_computation(start: Registers, function: &'static str) -> Option<&'static Account> {
    with_what_is_known(|recorder| recorder.try_begin_computation(start, function))
}

#[inline(always)]
pub fn try_end_computation(stack: &Account) -> bool {
    with_what_is_known(|recorder| recorder.try_end_computation(stack)).is_some()
}

impl Recorder<'_> {
    #[inline(always)]
    fn append_block(&mut self, account: u32, key: Key, bytes: u64) -> Option<Upkeep> {
        let now = clock::rough_seconds();
        let upkeep = self.ledger.append_block(account, key, bytes, now)?;
        Some(if self.session.budgets.is_sample_due(now) { Upkeep::CatchUp } else { upkeep })
    }
}

#[inline(always)]
fn try_append(work: impl FnOnce(&mut Recorder) -> Option<Upkeep>) -> bool {
    let upkeep = with_what_is_known(work);
    if upkeep == Some(Upkeep::CatchUp) {
        InHook::catch_up();
    }
    upkeep.is_some()
}

/// `work` must not wait, allocate or change `errno`.
#[inline(always)]
fn with_what_is_known<T>(work: impl FnOnce(&mut Recorder) -> Option<T>) -> Option<T> {
    stop::catch_panic(|| {
        let (thread, session) = (Thread::known().filter(|thread| !thread.is_in_a_hook())?, session::current()?);
        let mut state = thread.state.try_borrow_mut().ok()?;
        if stop::has_stopped() || !state.local.holds_for(session) {
            return None;
        }
        work(&mut InHook { thread, scope: Scope::Program }.recorder_of(session, &mut state))
    })?
}
