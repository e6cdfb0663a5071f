//! What the library looks up while the program runs, so that its record gives the same findings without the program's files.

use std::collections::BTreeSet;

use culeak_record::captured::{Frame, SourceFrame, Stack};
use culeak_record::{Kind, Module};

use super::{elf, installed};

/// How far out from a hooked call the CUDA runtime or a pool's allocator can be.
const CALLER_FRAMES: usize = 12;
/// The same for the framework's function that asked its pool for a block.
pub(crate) const BLOCK_FRAMES: usize = 8;

/// How many of a site's innermost frames decide, by their names, whose it is and where.
pub fn telling_frames(kind: Kind, stack: &Stack) -> usize {
    let is_users = |at: &SourceFrame| !installed::is_installed_source(at.language, &at.file);
    needed_frames(kind, stack.frames.iter().any(|frame| matches!(frame, Frame::Source(at) if is_users(at))))
}

/// `has_place` says that the stack has a Python or Julia line of the user's.
pub(super) fn needed_frames(kind: Kind, has_place: bool) -> usize {
    match kind {
        _ if !has_place => usize::MAX,
        Kind::Block => BLOCK_FRAMES,
        _ => CALLER_FRAMES,
    }
}

/// The mangled symbol around each of the ascending offsets. It takes one pass over the module's symbol tables.
pub fn symbols_at(module: &Module, offsets: &[u64]) -> Vec<Option<String>> {
    elf::find(module, false).symbols_at(offsets)
}

/// The conda and virtual environments that these files are installed in.
pub fn environments_of<'a>(paths: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let paths: BTreeSet<&str> = paths.into_iter().collect();
    let environments: BTreeSet<&str> = paths.into_iter().filter_map(installed::environment_of).collect();
    environments.into_iter().map(str::to_owned).collect()
}
