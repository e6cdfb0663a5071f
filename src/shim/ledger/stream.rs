//! Writes each event to a file, in the build that records the corpus. In any other build it is nothing.
//!
//! It changes nothing in the record. It logs the use of every object, watched or not, so that a replay may choose others.

use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use super::{Key, Space};
use crate::guest::{ProcessLock, clock, keep_errno};

pub const IS_RECORDED: bool = cfg!(feature = "event-stream");

/// By its first address, the end and the key of each thing that is live.
type Extents = BTreeMap<u64, (u64, Key)>;

/// Those of the driver's allocations, and of each pool.
static EXTENTS: ProcessLock<BTreeMap<u64, Extents>> = ProcessLock::new(BTreeMap::new());

/// `tests/corpus/record.py` reads the lines.
#[inline(always)]
pub fn log(event: Arguments) {
    static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
        let path = Path::new(&std::env::var_os("CULEAK_DIR")?).join(format!("{}.events", std::process::id()));
        File::options().create(true).append(true).open(path).ok()
    });
    if IS_RECORDED && let Some(mut file) = FILE.as_ref() {
        let _ = keep_errno(|| file.write_all(format!("{} {event}\n", clock::seconds()).as_bytes()));
    }
}

#[inline(always)]
pub fn log_made(key: Key, site: impl FnOnce() -> u32, bytes: u64) {
    if IS_RECORDED {
        log(format_args!("make {key} {} {bytes}", site()));
        if matches!(key.space, Space::Address | Space::Block) {
            EXTENTS
                .lock()
                .entry(key.id - key.address())
                .or_default()
                .insert(key.address(), (key.address() + bytes, key));
        }
    }
}

#[inline(always)]
pub fn log_ended(key: Key, ending: impl std::fmt::Debug) {
    if IS_RECORDED {
        log(format_args!("{ending:?} {key}"));
        if matches!(key.space, Space::Address | Space::Block) {
            EXTENTS.lock().entry(key.id - key.address()).or_default().remove(&key.address());
        }
    }
}

#[inline(always)]
pub fn log_addresses(words: &[u64]) {
    if IS_RECORDED {
        let mut keys = Vec::new();
        for extents in EXTENTS.lock().values() {
            let around = |&word: &u64| extents.range(..=word).next_back().filter(|(_, (end, _))| word < *end);
            keys.extend(words.iter().filter_map(around).map(|(_, (_, key))| key.to_string()));
        }
        log(format_args!("use {}", keys.join(" ")));
    }
}
