//! Answers the program's look-ups of hooked functions with wrappers: by `dlsym`, and by `cuGetProcAddress`.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use libc::{RTLD_DEFAULT, RTLD_NEXT};

use super::modules::{self, Modules};
use super::scopes::Wanted;
use super::{ENTRANCES, Entrance, Hook, names, real, unwatched};
use crate::guest::{contain, keep_errno};

/// `None` leaves the look-up to the real `dlsym`, which then sees the real caller.
///
/// # Safety
/// The handle must be one that `dlsym` accepts.
pub(super) unsafe fn by_dlsym(handle: *mut c_void, symbol: &CStr, caller: usize) -> Option<usize> {
    let text = symbol.to_str().ok()?;
    let is_special = handle == RTLD_NEXT || handle == RTLD_DEFAULT;
    // SAFETY: the caller vouches for the handle.
    let ask = || unsafe { real::dlsym(handle, symbol) };
    let Some((name, hook)) = names::find(text).and_then(|name| Some((name, name.hook?))) else {
        if handle == RTLD_NEXT || !names::is_unknown_variant(text) || is_driver(&modules::current(), caller) {
            return None;
        }
        return ask().map(|found| unwatched::stub_for(text, found));
    };
    let modules = if is_special { modules::refresh_if_safe() } else { knowing(caller) };
    let (wanted, from) = (Wanted { name, version: None }, modules.at(caller));
    let without_dlerror = |address| {
        real::clear_dlerror();
        address
    };
    let past_us = || {
        let local = || wanted.first_in(modules.local_scope(from?)).map(|found| without_dlerror(found.range.start));
        real::next_global(text).or_else(|| (handle == RTLD_DEFAULT).then(local)?)
    };
    let found = if handle != RTLD_NEXT {
        ask().and_then(|found| if modules.is_ours(found) { past_us() } else { Some(found) })
    } else if modules.ahead().any(|module| module.holds(caller)) {
        let between = modules.ahead().skip_while(|module| !module.holds(caller)).skip(1);
        wanted.first_in(between).is_none().then(past_us)?
    } else {
        Some(without_dlerror(modules.next_after(from?, wanted)?.range.start))
    };
    if let (true, Some(from), Some(global)) = (handle == RTLD_DEFAULT, from, found)
        && wanted.first_in(modules.local_scope(from)).is_some_and(|local| local.range.start != global)
    {
        // Only the loader knows whether the caller binds deeply. If it does not, it may be given our export.
        hook.promise(global);
        return None;
    }
    // On WSL2 the driver finds a second library this way.
    Some(found.map_or(0, |found| if is_driver(&modules, caller) { found } else { wrap_named(hook, found) }))
}

/// The real `dlsym` runs afterwards, so `dlerror` ends as it would have.
///
/// # Safety
/// The handle must be one that `dlsym` accepts.
pub(super) unsafe fn prepare_entrance(handle: *mut c_void, symbol: &CStr) {
    let is_named = |entrance: &&Entrance| symbol.to_bytes().starts_with(entrance.prefix.as_bytes());
    let Some(entrance) = ENTRANCES.iter().find(is_named).filter(|_| handle != RTLD_NEXT && handle != RTLD_DEFAULT)
    else {
        return;
    };
    // SAFETY: the caller vouches for the handle.
    let prepare =
        || unsafe { real::dlsym(handle, symbol) }.map(|address| (entrance.prepare)(&knowing(address), address));
    keep_errno(|| contain(prepare));
}

/// The wrapper for what `cuGetProcAddress` found. It picks the variant, so the address says which one that is.
pub fn by_address(asked_for: &str, address: usize) -> usize {
    if address == 0 || !names::has_hooked_variant(asked_for) {
        return address;
    }
    let modules = knowing(address);
    let hooks = modules.definitions_at(address).filter_map(|definition| definition.name.hook);
    if let Some(hook) = { hooks }.find(|hook| names::stem(hook.name) == names::stem(asked_for)) {
        return hook.wrap(address);
    }
    if modules.at(address).is_some_and(|module| module.is_driver()) {
        let name = exported_name(address).unwrap_or_else(|| format!("{asked_for} (a variant that is not exported)"));
        if name != asked_for {
            return unwatched::stub_for(&name, address);
        }
    }
    address
}

fn wrap_named(hook: &Hook, address: usize) -> usize {
    let modules = knowing(address);
    let is_function = match modules.definitions_at(address).next() {
        Some(definition) => definition.is_function,
        // The executable's own stub already leads to us. Elsewhere it is another interposer's private function.
        None => modules.at(address).is_some_and(|module| !module.name.is_empty() && module.code.contains(&address)),
    };
    if is_function { hook.wrap(address) } else { address }
}

/// The modules, read again if none holds this address: a library that Zig linked does not announce itself.
pub fn knowing(address: usize) -> Arc<Modules> {
    Some(modules::current()).filter(|modules| modules.at(address).is_some()).unwrap_or_else(modules::refresh_if_safe)
}

fn is_driver(modules: &Modules, address: usize) -> bool {
    modules.at(address).is_some_and(|module| module.is_driver())
}

fn exported_name(address: usize) -> Option<String> {
    // SAFETY: zeros are a valid `Dl_info`, and `dladdr` leaves a C string or null in it.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const c_void, &mut info);
        (info.dli_saddr as usize == address).then(|| CStr::from_ptr(info.dli_sname).to_string_lossy().into_owned())
    }
}
