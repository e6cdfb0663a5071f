//! The other tests of PyTorch's pool use a stand-in, which has whatever names we gave it.

use std::fs;
use std::path::Path;
use std::process::Command;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

use super::paths;
use crate::harness::shim;

const FIND_LIBRARY: &str = "import torch
print(next(line.split(None, 5)[5] for line in open('/proc/self/maps') if line.endswith('/libc10.so\\n')), end='')";

fn exported_functions(library: &Path) -> Vec<String> {
    let bytes = fs::read(library).unwrap_or_else(|error| panic!("{}: {error}", library.display()));
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let defined = file.dynamic_symbols().filter(|symbol| symbol.is_definition() && symbol.is_global());
    defined.map(|symbol| symbol.name().unwrap().to_owned()).collect()
}

/// A C++ name spells out the types of the arguments, so this checks those too.
#[test]
#[ignore = "needs PyTorch"]
fn the_real_libc10_exports_what_we_hook() {
    let mut hooked = exported_functions(shim());
    hooked.retain(|name| name.starts_with("_ZN3c10"));
    assert!(hooked.len() >= 2, "{hooked:?}");
    for python in paths("TEST_TORCH_PYTHON") {
        let answer = Command::new(python).args(["-c", FIND_LIBRARY]).output().unwrap();
        assert!(answer.status.success(), "{}", String::from_utf8_lossy(&answer.stderr));
        let real = exported_functions(Path::new(str::from_utf8(&answer.stdout).unwrap().trim_end()));
        let absent: Vec<_> = hooked.iter().filter(|name| !real.contains(name)).collect();
        assert!(absent.is_empty(), "libc10.so lacks {absent:?}");
    }
}
