//! PyTorch's backward passes: which line began each, which line each node of the graph came from, and what outlives them.

use std::io;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use culeak_record::SiteId;

use super::{Account, Accounts, Map};
use crate::guest::Lock;

/// A node's address is used again once it is freed, so only a graph that is kept makes more.
const MOST_NODES: usize = 1 << 20;
/// A site makes gradients in its first passes or never.
const PASSES_WATCHED: u32 = 3;

pub struct Backward {
    accounts: &'static Accounts,
    state: Lock<State>,
    /// The index of the account that began all the passes under way, plus one, or else 0.
    caller: AtomicU32,
}

#[derive(Default)]
struct State {
    callers: Vec<&'static Account>,
    /// By address. The class tells a node from an earlier one there.
    nodes: Map<usize, (Node, &'static Account)>,
    /// Each with the passes that it has been watched for.
    watched: Vec<(&'static Account, u32)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Node {
    pub address: usize,
    /// Its vtable.
    pub class: usize,
}

impl Backward {
    pub(super) fn new(accounts: &'static Accounts) -> Self {
        Self { accounts, state: Lock::default(), caller: AtomicU32::new(0) }
    }

    pub fn begin_pass(&self, caller: &'static Account) {
        let mut state = self.state.lock();
        state.callers.push(caller);
        self.note_callers(&state.callers);
    }

    /// What a pass made and is still there after it is the parameters' gradients.
    pub fn end_pass(&self, caller: SiteId) -> io::Result<()> {
        let mut state = self.state.lock();
        if let Some(position) = state.callers.iter().position(|other| other.site == caller) {
            state.callers.swap_remove(position);
        }
        self.note_callers(&state.callers);
        if !state.callers.is_empty() {
            return Ok(());
        }
        let lasting: Vec<_> = state.watched.extract_if(.., |(account, _)| account.tally.live_count() > 0).collect();
        state.watched.retain_mut(|(_, passes)| {
            *passes += 1;
            *passes < PASSES_WATCHED
        });
        lasting
            .iter()
            .try_for_each(|(account, _)| self.accounts.book.lock().label(account.site, "purpose", "gradients"))
    }

    /// `None` if passes from different lines are under way.
    #[inline]
    pub fn caller(&self) -> Option<&'static Account> {
        self.accounts.get(self.caller_index()?)
    }

    #[inline]
    pub fn caller_index(&self) -> Option<u32> {
        self.caller.load(Relaxed).checked_sub(1)
    }

    pub fn is_under_way(&self) -> bool {
        !self.state.lock().callers.is_empty()
    }

    pub fn note_node(&self, node: Node, forward: &'static Account) {
        let nodes = &mut self.state.lock().nodes;
        if nodes.len() == MOST_NODES {
            nodes.clear();
        }
        nodes.insert(node.address, (node, forward));
    }

    pub fn forward_of(&self, node: Node) -> Option<&'static Account> {
        self.state.lock().nodes.get(&node.address).filter(|(known, _)| *known == node).map(|(_, forward)| *forward)
    }

    /// The account of what `own` makes for `origin`, which is a forward line or the caller.
    pub fn account(&self, own: &Account, caller: &Account, origin: &Account) -> io::Result<&'static Account> {
        let site = self.accounts.book.lock().site_in_backward([own.site, caller.site, origin.site], own.operation)?;
        let account = self.accounts.of_site(site, own.operation, own.role)?;
        self.state.lock().watched.push((account, 0));
        Ok(account)
    }

    fn note_callers(&self, callers: &[&Account]) {
        let only = callers.first().filter(|first| callers.iter().all(|other| other.site == first.site));
        self.caller.store(only.map_or(0, |caller| caller.index + 1), Relaxed);
    }
}
