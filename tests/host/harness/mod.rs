//! Builds host programs, runs them under the library on the simulated driver, and reads their reports.
//!
//! ```ignore
//! let run = Program::new("missing_free.c").env("CULEAK_TOP", "1").run();
//! assert_eq!(run.site("device", "@scratch").live(), (25, 100 * MIB));
//! run.finding("growth", "@scratch");
//! ```
//!
//! A place in a program is given by its line's text: `@name` is the line that ends with that mark, and anything else
//! is a line that contains it. A failing test shows the output of every program that it ran.
//!
//! `TEST_CC` and `TEST_CXX` name the compilers, with any flags. They are `cc` and `c++` unless set.

mod compile;
mod process;
mod program;
mod report;
mod secrets;
mod toolkit;

use std::io::Read;

pub use compile::{compile, compile_as, source, succeed};
pub use process::{Sandbox, Started};
pub use program::{Program, Run, shim};
pub use report::{Process, Report, Site, file_and_line};
pub use secrets::Secret;
pub use toolkit::{STAND_IN, early_535_nvml, libraries_for_wheel, toolkit};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

/// What the simulated driver takes for a context.
pub const CONTEXT_BYTES: u64 = 518 * MIB;

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

#[track_caller]
pub fn assert_within(value: u64, range: std::ops::RangeInclusive<u64>) {
    assert!(range.contains(&value), "{value} is not in {range:?}");
}

pub fn gunzip(packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).unwrap();
    bytes
}

/// The words of a variable, or of `default` if it is unset.
fn words_of(variable: &str, default: &str) -> Vec<String> {
    std::env::var(variable).as_deref().unwrap_or(default).split_whitespace().map(str::to_owned).collect()
}
