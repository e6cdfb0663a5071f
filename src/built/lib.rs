//! Finds the shared libraries that cargo has just built, so that the `culeak` command can carry them.
//!
//! `cargo install` and pip copy only the command, so `libshim.so` has to be inside it. Stable cargo cannot depend on a
//! `cdylib` as a file. A build script runs before the package's dependencies are compiled, so it could only start a
//! second cargo, which would compile all of them again.
//!
//! So each library is an ordinary dependency with two crate types, and one run of rustc writes both side by side:
//!
//! ```text
//! rustc --crate-name shim   --crate-type cdylib --crate-type rlib    writes DIR/libshim.so and DIR/libshim.rlib
//! rustc --crate-name culeak --extern shim=DIR/libshim.rlib           runs these macros
//! ```
//!
//! A macro runs inside the second rustc, and reads `DIR` from its command line. That assumes nothing about the layout
//! of the target folder. Cargo finishes a program's dependencies before it compiles the program, for the same target
//! and profile, and compiles it again whenever one of them changes, so the copy cannot be stale. The `rlib` is never
//! linked, because no code names the crate.
//!
//! `cargo check`, clippy, rustdoc and editors build neither libraries nor a program, and get empty values. Where a
//! program is built, a library that cannot be found is an error.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro::TokenStream;

type Result<T> = std::result::Result<T, String>;

/// `bytes!("libshim.so")` is the file's content, as a `&'static [u8]`.
#[proc_macro]
pub fn bytes(file: TokenStream) -> TokenStream {
    expand(&file, "&[0_u8; 0][..]", |path| Ok(format!("&include_bytes!({path:?})[..]")))
}

/// `path!("libshim.so")` is the file's absolute path, as a string literal.
#[proc_macro]
pub fn path(file: TokenStream) -> TokenStream {
    expand(&file, r#""""#, |path| Ok(format!("{path:?}")))
}

/// `digest!("libshim.so")` is a hash of the file's content, as a `u64`.
#[proc_macro]
pub fn digest(file: TokenStream) -> TokenStream {
    expand(&file, "0_u64", |path| {
        let mut hasher = DefaultHasher::new();
        hasher.write(&fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?);
        Ok(format!("{}_u64", hasher.finish()))
    })
}

fn expand(file: &TokenStream, when_checking: &str, code_for: impl Fn(&Path) -> Result<String>) -> TokenStream {
    let arguments = rustc_arguments();
    let code = if only_checks(&arguments) {
        Ok(when_checking.to_owned())
    } else {
        find(file.to_string().trim_matches('"'), &arguments).and_then(|path| code_for(&path))
    };
    code.unwrap_or_else(|reason| format!("compile_error!({reason:?})")).parse().expect("the code above is valid")
}

/// Cargo moves a command line that is too long into a file, with an argument on each line.
fn rustc_arguments() -> Vec<String> {
    let mut arguments = Vec::new();
    for argument in env::args_os() {
        let argument = argument.to_string_lossy().into_owned();
        match argument.strip_prefix('@').map(fs::read_to_string) {
            Some(Ok(lines)) => arguments.extend(lines.lines().map(str::to_owned)),
            _ => arguments.push(argument),
        }
    }
    arguments
}

/// A build must never be taken for a check, so anything that runs as rustc has to say that it does not link.
fn only_checks(arguments: &[String]) -> bool {
    let emitted: Vec<_> = arguments.iter().filter_map(|argument| argument.strip_prefix("--emit=")).collect();
    if emitted.is_empty() {
        return !Path::new(&arguments[0]).ends_with("rustc");
    }
    !emitted.iter().any(|kinds| kinds.contains("link"))
}

/// `file` is `libCRATE.so` or `libCRATE.a`. Cargo may have added a hash to that name, as it has to the `rlib`'s.
fn find(file: &str, arguments: &[String]) -> Result<PathBuf> {
    let Some((name, extension)) = file.strip_prefix("lib").and_then(|rest| rest.split_once('.')) else {
        return Err(format!("{file} is not the name of a library's file"));
    };
    let prefix = format!("{name}=");
    let mut externs = arguments.windows(2).filter(|pair| pair[0] == "--extern");
    let Some(rlib) = externs.find_map(|pair| pair[1].strip_prefix(&prefix)) else {
        return Err(format!("`{name}` must be a dependency, with `rlib` among its crate types"));
    };
    let path = Path::new(rlib).with_extension(extension);
    path.canonicalize().map_err(|error| format!("cargo did not build {}: {error}", path.display()))
}
