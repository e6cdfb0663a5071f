//! Builds what the `culeak` command carries inside it, because `cargo install` and pip copy only the command.
//!
//! That is the demo program and the Python package. The libraries are built by cargo, and found by `src/built`.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const DEMO_FOLDER: &str = "src/cli/demo";
const PYTHON_FOLDER: &str = "python/culeak";

fn main() -> Result {
    for input in [DEMO_FOLDER, PYTHON_FOLDER] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let files = [
        ("BUILT_DEMO", build_demo(&out_dir)?),
        ("BUILT_DEMO_SOURCE", fs::canonicalize(DEMO_FOLDER)?.join("denoise.c")),
        ("BUILT_PYTHON_FILES", gather_python(&out_dir)?),
    ];
    let mut digest = DefaultHasher::new();
    for (name, path) in &files {
        fs::read(path)?.hash(&mut digest);
        println!("cargo::rustc-env={name}={}", path.display());
    }
    println!("cargo::rustc-env=BUILT_DIGEST={:016x}", digest.finish());
    Ok(())
}

/// The debug information names a placeholder as the source's folder. `culeak demo` writes the true one over it.
fn build_demo(out_dir: &Path) -> Result<PathBuf> {
    let placeholder = format!("/{}", "@".repeat(1023));
    println!("cargo::rustc-env=BUILT_DEMO_PLACEHOLDER={placeholder}");
    let (folder, program) = (fs::canonicalize(DEMO_FOLDER)?, out_dir.join("denoise"));
    run(c_compiler()?
        .current_dir(&folder)
        .env("PWD", &folder)
        .arg(format!("-fdebug-prefix-map={}={placeholder}", folder.display()))
        .args(["denoise.c", "-ldl", "-o"])
        .arg(&program))?;
    Ok(program)
}

/// Writes a Rust array of the name and text of each of the package's files.
fn gather_python(out_dir: &Path) -> Result<PathBuf> {
    let mut files = Vec::new();
    for path in glob::glob(&format!("{PYTHON_FOLDER}/**/*.py"))? {
        let path = path?;
        files.push((path.strip_prefix(PYTHON_FOLDER)?.to_owned(), fs::read_to_string(&path)?));
    }
    fs::write(out_dir.join("python.rs"), format!("{files:?}"))?;
    Ok(out_dir.join("python.rs"))
}

fn c_compiler() -> Result<Command> {
    Ok(cc::Build::new().opt_level(0).debug(true).try_get_compiler()?.to_command())
}

fn run(command: &mut Command) -> Result {
    let status = command.status().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed with {status}").into()) }
}
