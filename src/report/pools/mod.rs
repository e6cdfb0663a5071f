//! The allocators that take segments from the driver and keep them, with a file for each.
//!
//! A description is all that the library and the reports know of a pool. To add one, write its file and list it in [`ALL`].
//! Its segments are then told from leaks. To see its blocks too, add hooks for them in the library's `pools` folder.

mod cupy;
mod kaldi;
mod pytorch;
mod pytorch_pinned;
mod rmm;
mod tensorflow;
mod xla;

pub use cupy::CUPY;
pub use kaldi::KALDI;
pub use pytorch::PYTORCH;
pub use pytorch_pinned::PYTORCH_PINNED;
pub use rmm::RMM;
pub use tensorflow::TENSORFLOW;
pub use xla::XLA;

use crate::Location;

/// A frame belongs to the first that knows it. PyTorch's two share their modules, and TensorFlow has XLA's allocator.
pub static ALL: [&Pool; 7] = [&PYTORCH_PINNED, &PYTORCH, &KALDI, &CUPY, &RMM, &TENSORFLOW, &XLA];

#[derive(Debug)]
pub struct Pool {
    /// As its users call it.
    pub name: &'static str,
    /// Whether a frame is in its allocator. A driver allocation that is made from there is one of its segments.
    pub is_allocator: fn(Code<'_>) -> bool,
    /// The streams, events and modules that its code makes are its own, and not made for the program.
    pub keeps_own_objects: bool,
    /// Follows "to see each allocation at its own line,".
    pub way_to_open: &'static str,
    /// `None` if only its segments can be seen.
    pub blocks: Option<Blocks>,
}

#[derive(Debug)]
pub struct Blocks {
    /// A site's `api`, in records and reports.
    pub api: &'static str,
    /// Different for each pool, and not 0. One pool's block can have the address of another's that it is cut from.
    pub number: u8,
    pub noun: &'static str,
    /// A block that outlives its pool ends with its segment, and no hook hears of it.
    pub may_be_orphaned: bool,
    /// What else to look for when they pile up.
    pub growth_advice: Option<&'static str>,
    pub fragmentation_advice: Option<&'static str>,
}

/// A native frame. Either name may be empty.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    function: &'a str,
    module: &'a str,
}

impl Code<'_> {
    fn function_has(self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.function.contains(part))
    }

    fn module_has(self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.module.contains(part))
    }
}

impl PartialEq for Pool {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

pub fn with_blocks() -> impl Iterator<Item = &'static Blocks> {
    ALL.into_iter().flat_map(|pool| &pool.blocks)
}

pub fn of_blocks(api: &str) -> Option<&'static Pool> {
    ALL.into_iter().find(|pool| pool.blocks.as_ref().is_some_and(|blocks| blocks.api == api))
}

pub(crate) fn of_frame(frame: &Location) -> Option<&'static Pool> {
    of_code(Code { function: frame.function(), module: frame.module() })
}

/// `module` is a path or a soname.
pub(crate) fn of_module(module: &str) -> Option<&'static Pool> {
    of_code(Code { function: "", module: &format!("/{module}") })
}

fn of_code(code: Code<'_>) -> Option<&'static Pool> {
    ALL.into_iter().find(|pool| (pool.is_allocator)(code))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn no_two_pools_share_a_name_or_a_number_for_their_blocks() {
        let blocks = super::with_blocks;
        let (apis, numbers): (HashSet<_>, HashSet<_>) = blocks().map(|blocks| (blocks.api, blocks.number)).unzip();
        assert_eq!([apis.len(), numbers.len()], [blocks().count(); 2]);
        assert!(!numbers.contains(&0));
    }
}
