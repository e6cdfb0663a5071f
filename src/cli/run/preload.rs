//! The library's place in `LD_PRELOAD`.
//!
//! It goes first, since another tool's `dlsym` ahead of ours would hand out the driver's functions unwatched. Only a
//! sanitizer's runtime stays ahead of it: that must start before any other code does.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::embedded;

const NAME: &str = "libshim.so";
/// How the names of GCC's and Clang's runtimes start.
const SANITIZERS: [&str; 6] = ["libasan.", "libhwasan.", "liblsan.", "libtsan.", "libubsan.", "libclang_rt."];

/// Returns the copy of the library that it has chosen.
pub fn add_to(command: &mut Command) -> Result<PathBuf> {
    let list = env::var_os("LD_PRELOAD").unwrap_or_default();
    let names = list.as_bytes().split(|byte| b": ".contains(byte)).filter(|name| !name.is_empty());
    let listed = names.map(|name| PathBuf::from(OsStr::from_bytes(name)));
    let (copies, mut libraries): (Vec<_>, Vec<_>) = listed.partition(|path| path == NAME || is_ours(path));
    // Two copies of the library would record each call twice.
    let ours = match copies.into_iter().next() {
        Some(first) => first,
        None => embedded::shim()?,
    };
    let sanitizers = libraries.iter().take_while(|path| is_sanitizer(path)).count();
    libraries.insert(sanitizers, ours.clone());
    command.env("LD_PRELOAD", env::join_paths(libraries)?);
    Ok(ours)
}

/// The name is a common one, so the file is read too.
pub fn is_ours(library: &Path) -> bool {
    const MARK: &[u8] = b"CULEAK_DIR";
    has_our_name(library) && fs::read(library).is_ok_and(|file| file.windows(MARK.len()).any(|part| part == MARK))
}

/// It may have a version in it.
pub fn has_our_name(library: &Path) -> bool {
    file_name(library).starts_with(b"libshim")
}

fn is_sanitizer(library: &Path) -> bool {
    SANITIZERS.iter().any(|start| file_name(library).starts_with(start.as_bytes()))
}

fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}
