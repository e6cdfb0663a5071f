//! Tests that need installed tools. Run them with `cargo test --test host -- --ignored installed::`.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `TEST_PYTHONS` | the Pythons to try, with pytest and pytest-xdist, separated by colons |
//! | `TEST_FRAME_PYTHONS` | a Python for each layout of frames, separated by colons. It ends with the newest free-threaded one, then the newest with the GIL |
//! | `TEST_TORCH_PYTHON` | a Python with PyTorch's CUDA wheel, and without NVIDIA's libraries |
//! | `TEST_BINDINGS_PYTHON` | a Python with cuda-bindings |
//! | `TEST_RMM_LIBRARY` | RMM's `librmm.so` |
//! | `TEST_TENSORFLOW_PYTHON` | a Python with TensorFlow, for the CPU |
//! | `TEST_JAX_PLUGINS` | files of JAX's CUDA plugin, separated by colons |
//! | `TEST_UNKNOWN_PYTHON` | a Python that the library cannot read, such as 3.8 |
//! | `TEST_SUITE_PYTHON` | a Python that has CPython's own `test` package |
//! | `TEST_JULIAS` | the Julias to try, separated by colons |

mod everyday;
mod examples;
mod file_systems;
mod formats;
mod frameworks;
mod future_python;
mod instructions;
mod julia;
mod julia_collector;
mod mounts;
mod package;
mod python;
mod pytorch;
mod sanitizers;
mod secrets;

use std::env;
use std::path::PathBuf;

use crate::harness::{Program, source};

/// The programs that `variable` lists. A test fails without them; it never skips.
pub fn paths(variable: &str) -> Vec<PathBuf> {
    let listed = env::var_os(variable).filter(|listed| !listed.is_empty());
    let listed = listed.unwrap_or_else(|| panic!("set {variable} to the programs to test with, as .ci/run does"));
    env::split_paths(&listed).collect()
}

pub fn tools(variable: &str) -> Vec<Program> {
    paths(variable).into_iter().map(Program::at).collect()
}

/// The script, once with each Python.
pub fn pythons(script: &str) -> impl Iterator<Item = Program> {
    tools("TEST_PYTHONS").into_iter().map(move |python| python.arg("-B").arg(source(script)))
}

/// The script, once with each Julia.
pub fn julias(script: &str) -> impl Iterator<Item = Program> {
    tools("TEST_JULIAS").into_iter().map(move |julia| julia.arg("--threads=2").arg(source(script)))
}
