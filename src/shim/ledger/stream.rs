//! Writes each event to a file, in the build that records the corpus. In any other build it is nothing.

use std::fmt::Arguments;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use crate::guest::clock;

pub const IS_RECORDED: bool = cfg!(feature = "event-stream");

/// `tests/corpus/record.py` reads the lines.
#[inline(always)]
pub fn log(event: Arguments) {
    static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
        let path = Path::new(&std::env::var_os("CULEAK_DIR")?).join(format!("{}.events", std::process::id()));
        File::options().create(true).append(true).open(path).ok()
    });
    if IS_RECORDED && let Some(mut file) = FILE.as_ref() {
        let _ = file.write_all(format!("{} {event}\n", clock::seconds()).as_bytes());
    }
}
