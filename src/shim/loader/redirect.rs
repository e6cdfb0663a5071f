//! Rewrites a module's imports of hooked functions, so that each leads to the wrapper of what it meant.
//!
//! This reaches libraries opened with `RTLD_DEEPBIND`, which never see our exports. It also takes back what an export
//! would change: a weak reference stays null, and a variable that shares a hook's name stays a variable.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::*};

use super::module::{Import, Module};
use super::modules::Modules;
use super::scopes::Wanted;
use super::{Hook, exports, real, unwatched};
use crate::guest::ProcessLock;

/// Keeps one thread from protecting a page again while another writes to it.
static WRITING: ProcessLock<()> = ProcessLock::new(());

/// For the module whose constructors are about to run, and those before it, all of which are relocated by now.
pub fn up_to(modules: &Modules, caller: usize) {
    let Some(last) = modules.list.iter().position(|module| module.holds(caller)) else { return };
    for (index, module) in modules.list[..=last].iter().enumerate() {
        // The caller may be a new copy of a module that we knew at the same address.
        if module.is_redirected.swap(true, Relaxed) && index != last {
            continue;
        }
        for import in &module.imports {
            let Some(slot) = Slot::of(module, import) else { continue };
            let target = match import.name.hook {
                Some(hook) => hooked_target(modules, module, import, hook, &slot),
                None => loader_target(modules, module, import, &slot),
            };
            if let Some(target) = target {
                slot.write(target);
            }
        }
        for (name, address) in &module.unknown_imports {
            // A slot that is bound lazily leads to the loader, which replaces the stub after that first call.
            if let Some(slot) =
                Slot::at(module, *address).filter(|slot| slot.read() != 0 && !modules.is_ours(slot.read()))
            {
                slot.write(unwatched::stub_for(name, slot.read()));
            }
        }
    }
}

/// Leads the program's own calls of a libc function to ours, which is then in no other process's way.
pub fn in_initial_modules(modules: &Modules, name: &str, target: usize) {
    let definer = modules.definer(name).map(|module| module.serial);
    for module in modules.list.iter().filter(|module| module.is_initial && Some(module.serial) != definer) {
        in_module(module, name, target);
    }
}

pub fn in_module(module: &Module, name: &str, target: usize) {
    let imports = module.imports.iter().filter(|import| import.name.text == name);
    imports.filter_map(|import| Slot::of(module, import)).for_each(|slot| slot.write(target));
}

/// Leads each word of a table, such as a vtable, that holds the function `real` to the hook's wrapper for it.
pub fn in_table(module: &Module, table: Range<usize>, real: usize, hook: &Hook) {
    let slots = table.step_by(size_of::<usize>()).filter_map(|address| Slot::at(module, address));
    slots.filter(|slot| slot.read() == real).for_each(|slot| slot.write(hook.wrap(real)));
}

/// `None` for an address that no table of the module's can have.
pub fn word_at(module: &Module, address: usize) -> Option<usize> {
    Slot::at(module, address).map(|slot| slot.read())
}

fn hooked_target(modules: &Modules, module: &Module, import: &Import, hook: &Hook, slot: &Slot) -> Option<usize> {
    let (wanted, bound) = (Wanted { name: import.name, version: import.version.as_deref() }, slot.read());
    let target = |address| {
        let is_variable = modules.definitions_at(address).any(|definition| !definition.is_function);
        if is_variable || module.is_driver() { address } else { hook.wrap(address) }
    };
    if modules.definitions_at(bound).any(|definition| std::ptr::eq(definition.name, import.name)) {
        return Some(target(bound));
    }
    let is_lazy = import.may_be_lazy && module.code.contains(&bound);
    // An interposer ahead of us may find the real function by a way that we do not see.
    if let Some(ahead) = wanted.first_in(modules.ahead()).filter(|_| is_lazy && module.is_initial) {
        return Some(target(ahead.range.start));
    }
    let is_our_export = modules.is_ours(bound) && hook.unwrap(bound).is_none();
    if !(is_our_export || is_lazy && wanted.first_in(modules.ahead()).is_none()) {
        return None;
    }
    let global = global_definition(modules, wanted);
    let local = wanted.first_in(modules.local_scope(module)).map(|definition| definition.range.start);
    match (global, local) {
        // Only the loader knows whether the module binds deeply. If it does not, our export will need this answer.
        (Some(global), Some(local)) if is_lazy && global != local => {
            import.meaning.store(global, Release);
            None
        }
        (Some(real), _) | (None, Some(real)) => Some(target(real)),
        (None, None) => (import.is_weak && !import.may_be_lazy).then_some(0),
    }
}

/// Asks the loader only if a library opened since the start might be global. Inside `dlopen`, no `dlerror` is pending.
fn global_definition(modules: &Modules, wanted: Wanted) -> Option<usize> {
    wanted.first_in(modules.initial_behind()).map(|definition| definition.range.start).or_else(|| {
        wanted.first_in(modules.behind())?;
        let found = real::next_global(wanted.name.text);
        real::clear_dlerror();
        found.filter(|&address| wanted.first_in(modules.at(address)).is_some())
    })
}

fn loader_target(modules: &Modules, module: &Module, import: &Import, slot: &Slot) -> Option<usize> {
    let is_first = Wanted { name: import.name, version: None }.first_in(modules.ahead()).is_none();
    let may_miss_us = !module.is_initial && !modules.is_ours(slot.read());
    exports::replacement(import.name.text).filter(|_| is_first && may_miss_us && !module.is_driver())
}

struct Slot<'a> {
    module: &'a Module,
    word: &'a AtomicUsize,
}

impl<'a> Slot<'a> {
    fn of(module: &'a Module, import: &Import) -> Option<Self> {
        Self::at(module, import.slot)
    }

    fn at(module: &'a Module, address: usize) -> Option<Self> {
        let is_usable = address.is_multiple_of(8) && module.writable.iter().any(|range| range.contains(&address));
        // SAFETY: it is an aligned word of a module that is initial, is being called, or that the loader's lock keeps loaded.
        is_usable.then(|| Self { module, word: unsafe { AtomicUsize::from_ptr(address as *mut usize) } })
    }

    fn read(&self) -> usize {
        self.word.load(Relaxed)
    }

    fn write(&self, target: usize) {
        let page_bytes = crate::guest::page_bytes();
        let page_of = |address: usize| address & !(page_bytes - 1);
        let page = page_of(self.word.as_ptr() as usize);
        // The loader protects only the pages that end inside the range.
        let is_protected = (page_of(self.module.protected.start)..page_of(self.module.protected.end)).contains(&page);
        // SAFETY: the page holds only data, stays readable, and ends with the protection that the loader gave it.
        let protect = |access| !is_protected || unsafe { libc::mprotect(page as *mut _, page_bytes, access) } == 0;
        let _alone = WRITING.lock();
        if self.read() != target && protect(libc::PROT_READ | libc::PROT_WRITE) {
            self.word.store(target, Release);
            protect(libc::PROT_READ);
        }
    }
}
