//! Gives a line to the blocks that a framework makes on threads of its own.
//!
//! Those threads have no Python frames. But the thread that started the computation is waiting for them, inside a hook, so
//! their blocks take its stack. If computations from different stacks are under way at once, neither is blamed.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use culeak_record::Kind;
use culeak_report::pools::Blocks;

use super::Recorder;
use crate::guest::on_own_stack;
use crate::ledger::{Account, Home, Operation};
use crate::session;
use crate::stack::Registers;

/// Taking a stack for each is not worth it in a process whose blocks all have Python frames.
#[inline]
pub fn may_delegate() -> bool {
    session::current()
        .is_some_and(|session| session.has_frameless_blocks.load(Relaxed) || session.devices.are_several())
}

impl Recorder<'_> {
    /// `start` is in a frame of the hook's that is still live.
    pub fn begin_computation(&mut self, start: Registers, function: &'static str) -> io::Result<&'static Account> {
        let stack = self.site_from(start, operation_of(function), None)?;
        self.session.computations.lock().push(stack);
        Ok(stack)
    }

    pub fn end_computation(&mut self, stack: &Account) {
        remove(&mut self.session.computations.lock(), stack);
    }

    /// The same two, for the [routine](super::routine) way.
    #[inline(always)]
    pub(super) fn try_begin_computation(
        &mut self,
        start: Registers,
        function: &'static str,
    ) -> Option<&'static Account> {
        let stack = self.ledger.accounts.get(self.known_account(start, operation_of(function), None)?)?;
        self.session.computations.try_lock().filter(|under_way| under_way.len() < under_way.capacity())?.push(stack);
        Some(stack)
    }

    #[inline(always)]
    pub(super) fn try_end_computation(&mut self, stack: &Account) -> Option<()> {
        self.session.computations.try_lock().map(|mut under_way| remove(&mut under_way, stack))
    }

    pub(super) fn block_site(
        &mut self,
        start: Registers,
        pool: &'static Blocks,
        home: Home,
    ) -> io::Result<&'static Account> {
        let operation = Operation { kind: home.kind, api: pool.api, device: home.device };
        let Some(starter) = self.starter() else { return self.site_from(start, operation, None) };
        if let Some(known) = self.local.delegated_sites.get(&(starter.site, operation)) {
            return Ok(known);
        }
        let site = on_own_stack(|| self.ledger.accounts.beside(starter, operation))?;
        self.local.delegated_sites.insert((starter.site, operation), site);
        Ok(site)
    }

    /// Whether this is a thread without Python frames, in a Python program.
    #[inline]
    pub(super) fn is_frameless(&self) -> bool {
        let python = self.unwinder.latest_code_map().python.as_ref();
        python.is_some_and(|python| python.frames().is_none_or(|mut frames| frames.next().is_none()))
    }

    fn starter(&mut self) -> Option<&'static Account> {
        if !self.is_frameless() {
            return None;
        }
        self.session.has_frameless_blocks.store(true, Relaxed);
        let under_way = self.session.computations.lock();
        under_way.first().copied().filter(|first| under_way.iter().all(|other| other.site == first.site))
    }
}

#[inline]
fn operation_of(function: &'static str) -> Operation {
    Operation { kind: Kind::Free, api: function, device: None }
}

#[inline]
fn remove(under_way: &mut Vec<&'static Account>, stack: &Account) {
    if let Some(position) = under_way.iter().position(|other| other.site == stack.site) {
        under_way.swap_remove(position);
    }
}
