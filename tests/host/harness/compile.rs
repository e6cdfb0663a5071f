//! Compiles C and C++ at test time, and keeps the results under cargo's target folder.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{toolkit, toolkit::SIMULATED, words_of};

/// A file in `tests/programs`, or anywhere in the repository if `name` starts with `/`.
pub fn source(name: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    name.strip_prefix('/').map_or_else(|| root.join("tests/programs").join(name), |name| root.join(name))
}

/// Builds a program, or a library if given `-shared`, with debug information and against whichever simulated
/// libraries it uses. Stand-ins are linked by flag: `-lcudart`, `-lcudart_static`, `-lc10`, `-lkaldi-cudamatrix`.
pub fn compile(name: &str, flags: &[&str]) -> PathBuf {
    compile_as(name, Path::new(name).file_stem().unwrap().to_str().unwrap(), flags)
}

/// Like [`compile`], where the path of the result must end with `output`.
pub fn compile_as(name: &str, output: &str, flags: &[&str]) -> PathBuf {
    let source = source(name);
    let text = fs::read(&source).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
    let header = fs::read(source.with_file_name("hazard.h")).ok();
    // A report quotes no source that is newer than its program.
    let modified = fs::metadata(&source).unwrap().modified().unwrap();
    let folder = cached("program", (&source, text, modified, header, output, flags, toolkit()), |folder| {
        let output = folder.join(output);
        fs::create_dir_all(output.parent().unwrap()).unwrap();
        let defaults =
            SIMULATED.iter().filter(|library| library.linked).map(|library| format!("-l:{}", library.soname));
        let mut command = compiler(&source, toolkit());
        succeed(command.args(flags).args(defaults).args(["-l:libcuda.so.1", "-ldl", "-o"]).arg(output));
    });
    folder.join(output)
}

/// The right compiler for `source`, with the flags that everything shares.
pub(super) fn compiler(source: &Path, libraries: &Path) -> Command {
    let is_c = source.extension().is_some_and(|ending| ending == "c");
    let (mut command, language) = if is_c { (c_compiler(), "c") } else { (tool("TEST_CXX", "c++"), "c++") };
    command.args(["-g", "-O1", "-fPIC", "-pthread", "-Wall", "-D_GNU_SOURCE", "-Wl,--as-needed"]);
    command.arg(if is_c { "-std=gnu11" } else { "-std=gnu++17" });
    command.arg("-I").arg(self::source("/tests/standins/include")).arg("-L").arg(libraries);
    command.arg(format!("-Wl,-rpath-link,{}", libraries.display()));
    command.args(["-x", language]).arg(source).args(["-x", "none"]);
    command
}

pub(super) fn c_compiler() -> Command {
    tool("TEST_CC", "cc")
}

fn tool(variable: &str, default: &str) -> Command {
    let words = words_of(variable, default);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

#[track_caller]
pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
}

/// A folder that `fill` has filled, now or in an earlier run with the same `key`. Safe across threads and processes.
pub(super) fn cached(label: &str, key: impl Hash, fill: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    (key, words_of("TEST_CC", ""), words_of("TEST_CXX", "")).hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{label}-{:016x}", hasher.finish()));
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join(".lock")).unwrap();
    lock.lock().unwrap();
    if !folder.join(".done").exists() {
        fill(&folder);
        File::create(folder.join(".done")).unwrap();
    }
    folder
}
