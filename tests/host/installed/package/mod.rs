//! The Python package.

mod blocks;
mod cupy;
mod cycles;
mod holders;
mod host;
mod module;
pub mod purposes;
mod pytest;
mod startup;

use std::env;
use std::path::{Path, PathBuf};

use crate::harness::{Program, source};

pub const CULEAK: &str = env!("CARGO_BIN_EXE_culeak");

fn script(name: &str) -> PathBuf {
    source(&format!("python/package/{name}"))
}

/// With the package and the stand-ins importable, and the command on `PATH`, as after an install.
pub fn installed(program: impl Into<PathBuf>) -> Program {
    let packages = [source("/python"), source("/tests/standins/site-packages")];
    let path = env::var_os("PATH").unwrap();
    let path = [Path::new(CULEAK).parent().unwrap().to_owned()].into_iter().chain(env::split_paths(&path));
    Program::at(program)
        .env("PYTHONPATH", env::join_paths(packages).unwrap())
        .env("PATH", env::join_paths(path).unwrap())
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .without_env("CULEAK_JSON")
}

/// The script under `culeak run --holders`, once with each Python.
pub fn with_holders(name: &str) -> impl Iterator<Item = Program> {
    under_run("TEST_PYTHONS", &["--holders"]).into_iter().map(move |python| python.arg(script(name)))
}

/// `culeak run FLAGS python`, once with each Python that `variable` lists. Start it with `run_bare`.
fn under_run(variable: &str, flags: &[&str]) -> Vec<Program> {
    let run = flags.iter().fold(installed(CULEAK).arg("run"), Program::arg);
    super::paths(variable).into_iter().map(|python| run.clone().arg(python)).collect()
}
