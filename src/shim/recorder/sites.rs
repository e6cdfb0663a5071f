//! Finds the site of the call that is being made.

use std::io;

use culeak_record::Kind;
use culeak_report::role::{self, Inside};

use super::known::Miss;
use super::{Recorder, Scope};
use crate::guest::{mix, on_own_stack};
use crate::ledger::{Account, Operation};
use crate::loader::names;
use crate::stack::Registers;

/// What a thread makes for itself, such as a handle or a workspace, comes among its first calls.
const FIRST_SITES: usize = 1024;

/// The lines that a backward pass is for: the one that began it, and the one that made the node, if that is known.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub caller: &'static Account,
    pub origin: &'static Account,
}

impl Recorder<'_> {
    /// `function` is the hook's name.
    #[inline(never)]
    pub fn site(&mut self, kind: Kind, function: &'static str, device: Option<u32>) -> io::Result<&'static Account> {
        self.site_from(Registers::here(), Operation { kind, api: function, device }, None)
    }

    #[inline(always)]
    pub(super) fn site_from(
        &mut self,
        start: Registers,
        operation: Operation,
        pass: Option<Pass>,
    ) -> io::Result<&'static Account> {
        let sources = self.sources(operation);
        let key = trail_key(sources, start, pass.map(|pass| pass.origin.index));
        let account = match self.local.sites.by_trail(key, start, self.unwinder) {
            Ok(known) => known.account,
            Err(miss) => self.site_without_trail(operation, start, sources, pass, miss)?,
        };
        self.local.sites.fetch_next_counters();
        if self.is_among_first_calls() {
            self.local.first_sites.push(account.site);
        }
        Ok(account)
    }

    /// The index of the site's account, if the thread has a trail to it. `origin` is that of a [`Pass`].
    #[inline(always)]
    pub(super) fn known_account(&mut self, start: Registers, operation: Operation, origin: Option<u32>) -> Option<u32> {
        if self.is_among_first_calls() {
            return None;
        }
        let key = trail_key(self.sources(operation), start, origin);
        self.local.sites.by_trail(key, start, self.unwinder).ok().map(|known| known.index)
    }

    #[inline]
    fn is_among_first_calls(&self) -> bool {
        self.local.first_sites.len() < FIRST_SITES
    }

    /// A hash of all that tells sites apart, but for native frames.
    #[inline(always)]
    fn sources(&self, Operation { kind, api, device }: Operation) -> u64 {
        let seed = mix(api.as_ptr() as u64, (kind as u64) << 40 | device.map_or(0, |device| u64::from(device) + 1));
        self.unwinder.source_fingerprint(self.session.settings.depth, seed)
    }

    #[inline(never)]
    fn site_without_trail(
        &mut self,
        operation: Operation,
        start: Registers,
        sources: u64,
        pass: Option<Pass>,
        miss: Miss,
    ) -> io::Result<&'static Account> {
        let depth = self.session.settings.depth;
        let known = self.unwinder.fingerprint(start, depth, sources).and_then(|seen| self.local.sites.get(seen));
        let own = known.map_or_else(|| self.new_site(operation, start, sources), Ok)?;
        let account = pass.map_or(Ok(own), |pass| self.site_in_backward(own, pass))?;
        // Only a stack that comes again is worth a trail.
        if known.is_some()
            && miss.has_room_for_trail
            && let Some(trail) = self.unwinder.trail(start, depth)
        {
            self.local.sites.add_trail(miss.key, trail, account);
        }
        Ok(account)
    }

    fn site_in_backward(&mut self, own: &Account, Pass { caller, origin }: Pass) -> io::Result<&'static Account> {
        if let Some(known) = self.local.backward_sites.get(&(own.site, origin.site)) {
            return Ok(known);
        }
        let account = on_own_stack(|| self.ledger.backward.account(own, caller, origin))?;
        self.local.backward_sites.insert((own.site, origin.site), account);
        Ok(account)
    }

    fn new_site(&mut self, operation: Operation, start: Registers, sources: u64) -> io::Result<&'static Account> {
        let depth = self.session.settings.depth;
        on_own_stack(|| {
            let stack = self.unwinder.capture(start, depth, &self.session.julia_names);
            let inside = match self.scope {
                Scope::Owner(_) => Inside::Library,
                Scope::Pool => Inside::Pool,
                Scope::Program | Scope::Driver | Scope::Search => Inside::Program,
            };
            let role = role::by_modules(operation.kind, inside, &stack);
            let account = self.ledger.accounts.of_stack(
                Operation { api: names::stem(operation.api), ..operation },
                role,
                &stack,
            )?;
            if let Some(fingerprint) = self.unwinder.fingerprint(start, depth, sources) {
                self.local.sites.insert(fingerprint, account);
            }
            Ok(account)
        })
    }
}

#[inline(always)]
fn trail_key(sources: u64, start: Registers, origin: Option<u32>) -> u64 {
    mix(mix(sources, start.sp as u64), origin.map_or(0, |index| u64::from(index) + 1))
}
