//! The symbols that we look for in each module: the hooks, and the functions that we call ourselves.

use std::ffi::CStr;
use std::sync::LazyLock;

use super::elf::gnu_hash;
use super::{HOOK_PREFIXES, HOOKS, Hook, IMPORTS, SYMBOLS};

pub struct Name {
    pub text: &'static str,
    pub hash: u32,
    pub hook: Option<&'static Hook>,
}

/// Sorted.
pub fn all() -> &'static [Name] {
    static ALL: LazyLock<Vec<Name>> = LazyLock::new(|| {
        let hooks = HOOKS.iter().map(|&hook| (hook.name, Some(hook)));
        let others = SYMBOLS.iter().chain(IMPORTS).copied().flatten();
        let names = hooks.chain(others.map(|&text| (text, None)));
        let mut all: Vec<_> = names.map(|(text, hook)| Name { text, hash: gnu_hash(text.as_bytes()), hook }).collect();
        all.sort_unstable_by_key(|name| (name.text, name.hook.is_none()));
        all.dedup_by_key(|name| name.text);
        all
    });
    &ALL
}

pub fn find(text: &str) -> Option<&'static Name> {
    all().binary_search_by_key(&text, |name| name.text).ok().map(|index| &all()[index])
}

/// Turns away nearly every other name by its first bytes, without allocating.
pub fn may_be_hooked(name: &[u8]) -> bool {
    HOOK_PREFIXES.iter().any(|prefix| starts_with(name, prefix))
}

/// The NUL-ended name at the start of these bytes, if its slot is one that we might rewrite.
pub fn candidate(bytes: &[u8]) -> Option<&str> {
    let is_named = |name: &&str| starts_with(bytes, name) && bytes.get(name.len()) == Some(&0);
    if !may_be_hooked(bytes) && !IMPORTS.iter().copied().flatten().any(is_named) {
        return None;
    }
    CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()
}

/// A process imports a hundred thousand names, and nearly all differ within two bytes. That saves a call of `memcmp`.
#[inline]
fn starts_with(name: &[u8], prefix: &str) -> bool {
    name.first_chunk::<2>() == prefix.as_bytes().first_chunk() && name.starts_with(prefix.as_bytes())
}

/// The name without its variant: `cuMemAlloc` for `cuMemAlloc_v2`.
pub fn stem(name: &str) -> &str {
    let name = name.strip_suffix("_ptsz").or_else(|| name.strip_suffix("_ptds")).unwrap_or(name);
    let numbered = name.rsplit_once("_v").filter(|(_, number)| number.parse::<u32>().is_ok());
    numbered.map_or(name, |(stem, _)| stem)
}

pub fn has_hooked_variant(name: &str) -> bool {
    let wanted = stem(name);
    let from_stem = &all()[all().partition_point(|name| name.text < wanted)..];
    let mut relatives = from_stem.iter().take_while(|name| name.text.starts_with(wanted));
    relatives.any(|name| name.hook.is_some() && stem(name.text) == wanted)
}

/// Leaves out the bare names, which are the 32-bit functions of CUDA 3.1 and fail in any later context.
pub fn is_unknown_variant(name: &str) -> bool {
    stem(name) != name && find(name).is_none() && has_hooked_variant(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hook_passes_the_quick_filter() {
        let missed: Vec<_> = HOOKS.iter().map(|hook| hook.name).filter(|n| !may_be_hooked(n.as_bytes())).collect();
        assert_eq!(missed, [""; 0]);
    }

    #[test]
    fn variants_are_told_from_other_functions() {
        assert_eq!(stem("cuMemAllocAsync_v3_ptsz"), "cuMemAllocAsync");
        assert!(is_unknown_variant("cuMemAlloc_v7"));
        for other in ["cuMemAlloc", "cuMemAlloc_v2", "cuMemAlloc_very", "cuMemcpy2D_v2"] {
            assert!(!is_unknown_variant(other), "{other}");
        }
    }
}
