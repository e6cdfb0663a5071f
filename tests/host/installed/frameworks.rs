//! JAX, TensorFlow, RMM and cuda-bindings, as far as they can be tried without a GPU.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, ReadCache};

use super::{paths, pythons, tools};
use crate::harness::{MIB, assert_within, shim, source};
use crate::pools::jax_plugin;

pub fn exported_functions(library: &Path) -> Vec<String> {
    let contents = ReadCache::new(File::open(library).unwrap_or_else(|error| panic!("{}: {error}", library.display())));
    let file = ElfFile64::<Endianness, _>::parse(&contents).unwrap();
    let defined = file.dynamic_symbols().filter(|symbol| symbol.is_definition() && symbol.is_global());
    defined.map(|symbol| symbol.name().unwrap().to_owned()).collect()
}

/// A hook has a name for each version of its function. `functions` are the parts that those have in common.
#[track_caller]
pub fn assert_has_each_hook(real: &[String], functions: &[&str]) {
    let hooked = exported_functions(shim());
    for function in functions {
        let theirs: Vec<_> = real.iter().filter(|name| name.contains(function)).collect();
        assert!(theirs.iter().any(|name| hooked.contains(name)), "of {function}, we hook none of {theirs:?}");
    }
}

#[test]
#[ignore = "needs RMM"]
fn the_real_rmm_exports_what_we_hook() {
    let buffer = ["device_buffer14allocate_async", "device_buffer16deallocate_async"];
    let pool = ["pool_memory_resource_impl19allocate_from_block", "pool_memory_resource_impl10free_block"];
    for library in paths("TEST_RMM_LIBRARY") {
        assert_has_each_hook(&exported_functions(&library), &[buffer, pool].concat());
    }
}

#[test]
#[ignore = "needs cuda-bindings"]
fn a_tidy_program_with_the_real_cuda_bindings_is_clean() {
    for python in tools("TEST_BINDINGS_PYTHON") {
        let run = python.arg("-B").arg(source("python/bindings.py")).env("SIMCUDA_VERSION", "13050").run();
        assert_eq!(run.site("device", "@scratch").total(), (100, 100 * MIB));
        assert_eq!(run.recorded().outcome, "clean");
    }
}

#[test]
#[ignore = "needs JAX's plugins"]
fn real_jax_plugins_have_what_we_look_for() {
    let code = include_str!("../../../src/shim/pools/xla.rs");
    let wanted: Vec<&str> = code.split('"').filter(|text| text.starts_with("_Z")).chain(["GetPjrtApi"]).collect();
    assert_eq!(wanted.len(), 5);
    for plugin in paths("TEST_JAX_PLUGINS") {
        let contents = ReadCache::new(File::open(&plugin).unwrap());
        let file = ElfFile64::<Endianness, _>::parse(&contents).unwrap();
        let names = file.section_by_name(".strtab").and_then(|table| object::ObjectSection::data(&table).ok()).unwrap();
        let name_at = |symbol: object::read::elf::ElfSymbol64<_, _>| {
            names[symbol.elf_symbol().st_name.get(file.endian()) as usize..].split(|&byte| byte == 0).next()
        };
        let defined: HashSet<&[u8]> =
            file.symbols().filter(|symbol| symbol.is_definition()).filter_map(name_at).collect();
        let absent: Vec<_> = wanted.iter().filter(|name| !defined.contains(name.as_bytes())).collect();
        assert!(absent.is_empty(), "{} lacks {absent:?}", plugin.display());
    }
}

#[test]
#[ignore = "needs Pythons"]
fn a_block_made_on_the_plugins_own_thread_has_the_line_that_started_the_computation() {
    for python in pythons("python/computed_arrays.py") {
        let run = python.arg(jax_plugin(&[])).run();
        assert!(run.names(run.only_finding("growth"), "@computed"));
    }
}

#[test]
#[ignore = "needs TensorFlow"]
fn the_real_tensorflows_tensors_are_at_the_users_lines() {
    for python in tools("TEST_TENSORFLOW_PYTHON") {
        let script = source("python/tensorflow_tensors.py");
        let run = python.arg("-B").arg(script).env("TF_CPU_ALLOCATOR_USE_BFC", "true").run();
        for place in ["@eager", "@compiled"] {
            // The first step may take another way through TensorFlow.
            assert_within(run.finding("growth", place).number("bytes"), 49 * MIB..=50 * MIB);
        }
        assert_eq!(run.rules_at("@scratch"), [""; 0]);
    }
}
