//! The names of PyTorch's hooks. A C++ name spells out the types of the arguments, so this checks those too.

use std::path::PathBuf;
use std::process::Command;

use super::python;
use crate::installed::frameworks::{assert_has_each_hook, exported_functions};

const FIND_PACKAGE: &str = "from importlib.util import find_spec; print(find_spec('torch').origin, end='')";

/// It does not start PyTorch, and so serves for a wheel that cannot run on the simulated driver.
#[track_caller]
fn assert_exports(functions: &[&str]) {
    let answer = Command::new(python()).args(["-c", FIND_PACKAGE]).output().unwrap();
    let folder = PathBuf::from(String::from_utf8(answer.stdout).unwrap()).with_file_name("lib");
    let real = ["libc10.so", "libtorch_cpu.so"].map(|name| exported_functions(&folder.join(name))).concat();
    assert_has_each_hook(&real, functions);
}

#[test]
#[ignore = "needs PyTorch"]
fn the_names_of_the_allocators_reports_are_those_that_we_hook() {
    assert_exports(&["27reportMemoryUsageToProfiler", "27reportOutOfMemoryToProfiler"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn the_names_of_the_engines_functions_are_those_that_we_hook() {
    assert_exports(&["6Engine7execute", "6Engine17evaluate_function", "17set_gradient_edge"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn the_name_that_leads_to_the_pinned_pool_is_the_one_that_we_hook() {
    assert_exports(&["16setHostAllocator"]);
}
