//! A hooked function, and the wrappers that stand for each real copy of it.
//!
//! A wrapper is bound to one real address, not to a name: two versions of a library can be loaded at once, and another
//! interposer can sit between us and the driver.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

use super::modules::{self, Modules};
use super::names;
use super::scopes::Wanted;
use crate::guest::{contain, keep_errno};

pub const SLOTS: usize = 8;

type FindCaller = fn() -> Option<usize>;

pub struct Hook {
    pub name: &'static str,
    reals: [AtomicUsize; SLOTS],
    wrapper: fn(usize) -> usize,
    /// The wrapper that the export calls, while that does not depend on the caller.
    only: AtomicUsize,
    /// What the export means to a caller that had it from `dlsym`, or 0.
    promised: AtomicUsize,
    has_had_several: AtomicBool,
}

impl Hook {
    pub const fn new(name: &'static str, wrapper: fn(usize) -> usize) -> Self {
        let (only, promised) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Self {
            name,
            reals: [const { AtomicUsize::new(0) }; SLOTS],
            wrapper,
            only,
            promised,
            has_had_several: AtomicBool::new(false),
        }
    }

    pub(super) fn promise(&self, real: usize) {
        self.promised.store(real, Release);
    }

    #[inline]
    pub fn real(&self, slot: usize) -> usize {
        self.reals[slot].load(Acquire)
    }

    /// Whether the real function may be another interposer's, by which the same call comes here again.
    #[inline]
    pub fn may_be_reached_twice(&self) -> bool {
        self.has_had_several.load(Relaxed)
    }

    /// The same address always gets the same wrapper. With none left, the function goes unwatched.
    pub fn wrap(&self, real: usize) -> usize {
        if self.unwrap(real).is_some() {
            return real;
        }
        let claim =
            |slot: &AtomicUsize| slot.compare_exchange(0, real, AcqRel, Acquire).err().is_none_or(|r| r == real);
        let slot =
            self.reals.iter().position(|slot| slot.load(Acquire) == real).or_else(|| self.reals.iter().position(claim));
        self.has_had_several.fetch_or(slot != Some(0), Relaxed);
        slot.map_or_else(
            || {
                contain(|| super::unwatched::take_as_called(self.name));
                real
            },
            self.wrapper,
        )
    }

    /// The real address behind one of this hook's wrappers.
    pub fn unwrap(&self, wrapper: usize) -> Option<usize> {
        (0..SLOTS).find(|&slot| (self.wrapper)(slot) == wrapper).map(|slot| self.real(slot))
    }

    /// Frees the wrappers of functions that were unloaded, and has the export choose afresh.
    pub(super) fn forget(&self, is_gone: impl Fn(usize) -> bool) {
        self.only.store(0, Release);
        for slot in self.reals.iter().filter(|slot| slot.load(Acquire) != 0 && is_gone(slot.load(Acquire))) {
            slot.store(0, Release);
        }
    }

    /// The wrapper for a caller that was bound to our export. `None` if nothing else defines the function.
    ///
    /// Where several libraries do, the answer depends on the caller, and `find_caller` is asked for an address in it.
    #[inline]
    pub fn for_export(&self, find_caller: FindCaller) -> Option<usize> {
        match self.only.load(Acquire) {
            0 => keep_errno(|| self.choose_or_ask_loader(find_caller)),
            wrapper => Some(wrapper),
        }
    }

    /// The call must go through even if we can no longer read our own list of modules.
    #[cold]
    fn choose_or_ask_loader(&self, find_caller: FindCaller) -> Option<usize> {
        let choose = || {
            self.choose(&modules::current(), find_caller)
                .or_else(|| self.choose(&modules::refresh_if_safe(), find_caller))
        };
        contain(choose).unwrap_or_else(|| contain(|| super::real::next_global(self.name))?)
    }

    #[cold]
    fn choose(&self, modules: &Modules, find_caller: FindCaller) -> Option<usize> {
        let any = Wanted { name: names::find(self.name)?, version: None };
        let mut functions = modules.behind().filter_map(|module| any.first_in([module])).filter(|d| d.is_function);
        let first = functions.next()?;
        if functions.next().is_none() {
            self.only.store(self.wrap(first.range.start), Release);
            return Some(self.wrap(first.range.start));
        }
        let caller = find_caller().and_then(|address| modules.at(address));
        let import = caller.and_then(|module| module.imports.iter().find(|import| import.name.text == self.name));
        let known = Some(import.map_or(&self.promised, |import| &import.meaning).load(Acquire))
            .filter(|&real| any.first_in(modules.at(real)).is_some() && !modules.ahead().any(|m| m.holds(real)));
        let wanted = Wanted { version: import.and_then(|import| import.version.as_deref()), ..any };
        let search = || {
            let found =
                wanted.first_in(modules.initial_behind()).or_else(|| wanted.first_in(modules.local_scope(caller?)));
            found.or_else(|| wanted.first_in(modules.behind())).unwrap_or(first).range.start
        };
        Some(self.wrap(known.unwrap_or_else(search)))
    }
}
