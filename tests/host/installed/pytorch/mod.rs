//! PyTorch's own CUDA wheel on the simulated driver. Its allocators and its autograd engine are real, and kernels do nothing.

mod pool;
mod symbols;
mod training;

use std::env;
use std::path::PathBuf;

use super::package::{CULEAK, installed};
use super::paths;
use crate::harness::{Program, libraries_for_wheel, source, toolkit};

fn python() -> PathBuf {
    paths("TEST_TORCH_PYTHON").remove(0)
}

fn with_libraries(program: Program) -> Program {
    program.env("LD_LIBRARY_PATH", env::join_paths([&libraries_for_wheel(&python()), toolkit()]).unwrap())
}

/// `culeak run FLAGS python`. Start it with `run_bare`.
pub fn torch_under_run(flags: &[&str]) -> Program {
    with_libraries(flags.iter().fold(installed(CULEAK).arg("run"), Program::arg).arg(python()))
}

fn torch(script: &str) -> Program {
    with_libraries(Program::at(python())).arg("-B").arg(source(&format!("python/pytorch/{script}")))
}
