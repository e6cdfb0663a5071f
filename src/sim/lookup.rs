//! `cuGetProcAddress`, which picks a function's variant by the caller's CUDA version and flags.

use crate::api::{Error, Export, Out, Text, api};
use crate::config::config;

const PER_THREAD_DEFAULT_STREAM: u64 = 2;

const FOUND: u32 = 0;
const UNKNOWN: u32 = 1;
const TOO_NEW: u32 = 2;

const FAMILIES: &[&[Export]] = &[
    EXPORTS,
    crate::array::EXPORTS,
    crate::capture::EXPORTS,
    crate::context::EXPORTS,
    crate::device::EXPORTS,
    crate::graph::EXPORTS,
    crate::graph_memory::EXPORTS,
    crate::host::EXPORTS,
    crate::lifetime::EXPORTS,
    crate::log::EXPORTS,
    crate::memory::EXPORTS,
    crate::module::EXPORTS,
    crate::pool::EXPORTS,
    crate::sharing::EXPORTS,
    crate::stream::EXPORTS,
    crate::virtual_memory::EXPORTS,
    crate::work::EXPORTS,
];

impl Export {
    fn is_per_thread(&self) -> bool {
        self.name.ends_with("_ptsz") || self.name.ends_with("_ptds")
    }
}

fn find(name: &str, version: i32, flags: u64) -> Result<*const (), u32> {
    let variants = FAMILIES.iter().copied().flatten().filter(|export| {
        export.name.split('_').next() == Some(name)
            && export.since <= config().version
            && (flags & PER_THREAD_DEFAULT_STREAM != 0 || !export.is_per_thread())
    });
    let missing = if variants.clone().next().is_some() { TOO_NEW } else { UNKNOWN };
    let usable = variants.filter(|export| export.since <= version);
    usable.max_by_key(|export| (export.since, export.is_per_thread())).map(|export| export.address).ok_or(missing)
}

api! {
    fn cuGetProcAddress @ 11030 (name: Text, address: Out<*const ()>, version: i32, flags: u64) {
        let found = find(name.get()?, version, flags);
        address.set(found.unwrap_or(std::ptr::null()))?;
        found.map(drop).map_err(|_| Error::NotFound)
    }

    /// An unknown name is no error here: the address is null, and `outcome` says why.
    fn cuGetProcAddress_v2 @ 12000 (name: Text, address: Out<*const ()>, version: i32, flags: u64, outcome: Out<u32>) {
        let found = find(name.get()?, version, flags);
        outcome.set_if_wanted(found.err().unwrap_or(FOUND));
        address.set(found.unwrap_or(std::ptr::null()))
    }
}
