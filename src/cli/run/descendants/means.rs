//! Whether a running program has the means to come by the driver. One such as `sleep` or `tee` has none.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use object::read::ReadCache;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

use super::member::DRIVER;
use crate::pid;

/// How the names start of the functions that load a library or start a program.
const MEANS: [&str; 9] =
    ["dlopen", "dlmopen", "execl", "execv", "fexecve", "posix_spawn", "popen", "system", "syscall"];
/// These are in every process of a run, and use such functions only when they are asked to.
const EVERYWHERE: [&str; 6] = ["libc.so", "libc-", "libdl", "libpthread", "ld-", "libshim"];

pub fn can_reach_driver(maps: &str) -> bool {
    let code = maps.lines().filter(|line| line.split(' ').nth(1).is_some_and(|access| access.contains('x')));
    let files: BTreeSet<&Path> = code.filter_map(pid::mapped_file).collect();
    files.into_iter().any(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_everywhere = EVERYWHERE.iter().any(|start| name.starts_with(start));
        name.starts_with(DRIVER) || !(is_everywhere || is_shown_to_lack_means(path))
    })
}

fn is_shown_to_lack_means(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let contents = ReadCache::new(file);
    let Ok(elf) = ElfFile64::<Endianness, _>::parse(&contents) else { return false };
    let imports: Vec<&str> =
        elf.dynamic_symbols().filter(ObjectSymbol::is_undefined).flat_map(|one| one.name()).collect();
    // A static program imports nothing, and has it all inside.
    !imports.is_empty() && !imports.iter().any(|name| MEANS.iter().any(|start| name.starts_with(start)))
}
