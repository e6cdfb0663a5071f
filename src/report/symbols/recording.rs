//! What the library looks up while the program runs, so that its record gives the same findings without the program's files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use culeak_record::captured::{Frame, SourceFrame, Stack};
use culeak_record::{Kind, Language, Module, Statement, Step};

use super::demangle::demangle;
pub use super::installed::is_language_runtime;
use super::{elf, installed, julia_stores};

/// How far out from a hooked call the CUDA runtime or a pool's allocator can be.
const CALLER_FRAMES: usize = 16;
/// The same for the framework's function that asked its pool for a block.
pub(crate) const BLOCK_FRAMES: usize = 8;

/// How many of a site's innermost frames decide, by their names, whose it is and where.
pub fn telling_frames(kind: Kind, stack: &Stack) -> usize {
    needed_frames(kind, stack.frames.iter().any(|frame| matches!(frame, Frame::Source(at) if is_users(at))))
}

pub fn backward_frame() -> SourceFrame {
    SourceFrame {
        language: Language::Python,
        function: "backward pass".into(),
        file: installed::BACKWARD_FILE.into(),
        line: None,
    }
}

pub fn is_users(frame: &SourceFrame) -> bool {
    !installed::is_installed_source(frame.language, &frame.file)
}

/// The statements in these Julia files that may put something at the end of this path.
pub fn julia_statements(path: &[Step], files: &[String]) -> Vec<Statement> {
    let Some(container) = julia_stores::container(path) else { return Vec::new() };
    files.iter().flat_map(|file| julia_stores::stores(file, &text_of(file), container)).collect()
}

fn text_of(file: &str) -> String {
    // Opening a FIFO would wait.
    let bytes = Path::new(file).is_file().then(|| fs::read(file).ok()).flatten().unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The name of the variable around each of the ascending offsets.
pub fn variables_at(module: &Module, offsets: &[u64]) -> Vec<Option<String>> {
    let symbols = elf::find(module, true).symbols_at(offsets, object::elf::STT_OBJECT);
    symbols.iter().map(|symbol| Some(demangle(symbol.as_deref()?).replace("[abi:cxx11]", ""))).collect()
}

/// The driver and NVIDIA's libraries, by a path or a soname.
pub fn is_nvidias(module: &str) -> bool {
    installed::is_cuda(module) || installed::is_nvidia_library(module) || module.contains("libnvidia-")
}

/// `has_place` says that the stack has a Python or Julia line of the user's.
pub(super) fn needed_frames(kind: Kind, has_place: bool) -> usize {
    match kind {
        _ if !has_place => usize::MAX,
        _ if kind.is_block() => BLOCK_FRAMES,
        _ => CALLER_FRAMES,
    }
}

/// The mangled symbol around each of the ascending offsets. It takes one pass over the module's symbol tables.
pub fn symbols_at(module: &Module, offsets: &[u64]) -> Vec<Option<String>> {
    elf::find(module, false).symbols_at(offsets, object::elf::STT_FUNC)
}

/// The conda and virtual environments that these files are installed in.
pub fn environments_of<'a>(paths: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let paths: BTreeSet<&str> = paths.into_iter().collect();
    let environments: BTreeSet<&str> = paths.into_iter().filter_map(installed::environment_of).collect();
    environments.into_iter().map(str::to_owned).collect()
}
