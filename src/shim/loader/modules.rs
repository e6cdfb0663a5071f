//! The loaded modules as one immutable list, replaced whenever the loader's own list has changed.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::listing;
use super::module::{Definition, Module};
use crate::guest::ProcessLock;
use crate::guest::readable::Window;

/// Held only to copy or replace the pointer.
static CURRENT: ProcessLock<Option<Arc<Modules>>> = ProcessLock::new(None);
static GENERATION: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
pub struct Modules {
    /// In load order.
    pub list: Vec<Arc<Module>>,
    loads: u64,
    pub unloads: u64,
}

/// Changes whenever [`current`] does.
#[inline]
pub fn generation() -> u64 {
    GENERATION.load(Ordering::Acquire)
}

pub fn current() -> Arc<Modules> {
    let known = CURRENT.lock().clone();
    known.unwrap_or_else(refresh)
}

/// For a module that was loaded without telling us. A forked child goes without: a thread that it no longer has may hold
/// the loader's lock.
pub fn refresh_if_safe() -> Arc<Modules> {
    if crate::guest::fork::is_child() { current() } else { refresh() }
}

/// A forked child asks the loader only if a module has gone, which shows that the loader's lock is free.
pub fn refresh_after_closing() {
    let is_gone = |module: &Arc<Module>| !module.is_initial && Window::default().byte(module.span.start).is_none();
    if !crate::guest::fork::is_child() || current().list.iter().any(is_gone) {
        refresh();
    }
}

pub fn refresh() -> Arc<Modules> {
    let known = CURRENT.lock().clone();
    let Some(fresh) = Modules::read(known.as_deref()).map(Arc::new) else { return known.unwrap_or_default() };
    let mut current = CURRENT.lock();
    if let Some(newer) = current.as_ref().filter(|other| other.loads + other.unloads >= fresh.loads + fresh.unloads) {
        return newer.clone();
    }
    let has_unloaded = current.as_ref().is_some_and(|before| before.unloads != fresh.unloads);
    let has_definers = |modules: &Modules| modules.list.iter().filter(|m| !m.definitions.is_empty()).count();
    if has_unloaded || current.as_deref().is_some_and(|before| has_definers(before) != has_definers(&fresh)) {
        let gone =
            |address| current.as_ref().is_some_and(|old| old.at(address).is_some()) && fresh.at(address).is_none();
        super::HOOKS.iter().for_each(|hook| hook.forget(gone));
    }
    *current = Some(fresh.clone());
    GENERATION.fetch_add(1, Ordering::Release);
    fresh
}

impl Modules {
    /// `None` if nothing has changed.
    fn read(known: Option<&Self>) -> Option<Self> {
        let mut fresh = Self::default();
        let mut unmatched = known.map_or(&[][..], |known| &known.list);
        let is_whole = listing::each(&mut |listed| {
            if known.is_some_and(|known| (known.loads, known.unloads) == listed.changes) {
                return ControlFlow::Break(());
            }
            (fresh.loads, fresh.unloads) = listed.changes;
            let after_unloading = known.is_some_and(|known| known.unloads != fresh.unloads);
            // The loader keeps its order, so the search goes on from the last match.
            match unmatched.iter().position(|module| module.is_still(listed, after_unloading)) {
                Some(index) => {
                    fresh.list.push(unmatched[index].clone());
                    unmatched = &unmatched[index + 1..];
                }
                None => fresh.list.push(Arc::new(Module::read(listed, known.is_none()))),
            }
            ControlFlow::Continue(())
        });
        (is_whole && !fresh.list.is_empty()).then_some(fresh)
    }

    pub fn at(&self, address: usize) -> Option<&Arc<Module>> {
        self.list.iter().find(|module| module.holds(address))
    }

    pub fn is_ours(&self, address: usize) -> bool {
        self.at(address).is_some_and(|module| module.is_ours())
    }

    /// The first module to define the name, wherever it was loaded.
    pub fn definer(&self, name: &str) -> Option<&Arc<Module>> {
        self.list.iter().find(|module| module.definition(name).is_some())
    }

    /// What the module that holds this address defines there.
    pub fn definitions_at(&self, address: usize) -> impl Iterator<Item = &Definition> {
        let definitions = self.at(address).into_iter().flat_map(|module| &module.definitions);
        definitions.filter(move |definition| definition.range.start == address)
    }
}
