//! Lets most launches through at the cost of a few words. The driver's own launch is long enough to empty the processor's
//! caches of our code, so each function that we call on the way counts.
//!
//! Copies, and the look-ups that some libraries make before each launch, pass in the same way under keys that no kernel has.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::guest::{SPREAD, stop};
use crate::intercept::Handle;
use crate::session::{self, Session};

const PASS_BITS: u32 = 4;
const MOST_PASSES: u64 = (1 << PASS_BITS) - 1;
/// Slower launches each get a look, since that is when totals are sampled.
const RAPID_SECONDS: f64 = 0.01;

pub const COPIES: Handle = 1 << 58;

/// Kernels that have run in the only context, each with the number of launches that may pass before the next look.
static KERNELS: [AtomicU64; 512] = [const { AtomicU64::new(0) }; 512];
/// The bits of a time.
static LATEST_LOOK: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub fn look_up_of(source: Handle) -> Handle {
    source | 1 << 59
}

#[inline(always)]
pub fn passes(kernel: Handle) -> bool {
    let entry = slot(kernel).load(Relaxed);
    let passes = entry >> PASS_BITS == kernel && entry & MOST_PASSES != 0;
    if passes {
        slot(kernel).store(entry - 1, Relaxed);
    }
    passes || stop::has_stopped()
}

/// The same for a launch or a copy, which is counted as it passes. None passes while its operands are wanted.
#[inline(always)]
pub fn passes_as_work(kernel: Handle) -> bool {
    match session::current() {
        Some(Session { ledger, .. }) if !stop::has_stopped() => {
            !ledger.survivors.is_watching() && passes(kernel) && ledger.header.clock.advance_within_tick()
        }
        _ => stop::has_stopped(),
    }
}

/// After a look that found the launch routine.
#[inline]
pub fn admit(kernel: Handle, now: f64) {
    let before = f64::from_bits(LATEST_LOOK.load(Relaxed));
    LATEST_LOOK.store(now.to_bits(), Relaxed);
    if now - before < RAPID_SECONDS && session::current().is_some_and(|session| !session.ledger.contexts.are_several())
    {
        slot(kernel).store(kernel << PASS_BITS | MOST_PASSES, Relaxed);
    }
}

/// In a new context, or after a module is unloaded, any launch may be a kernel's first.
pub fn forget_all() {
    KERNELS.iter().for_each(|entry| entry.store(0, Relaxed));
}

#[inline(always)]
fn slot(kernel: Handle) -> &'static AtomicU64 {
    &KERNELS[(kernel.wrapping_mul(SPREAD) >> 55) as usize]
}
