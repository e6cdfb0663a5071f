//! The records in a folder, as far as their starts tell.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use culeak_record::{Process, State, folder};

/// A record of which only the start has been read.
pub struct Known {
    pub path: PathBuf,
    pub process: Process,
    pub state: State,
}

/// Those that can be read, the newest process first.
pub fn peek_all(paths: Vec<PathBuf>) -> Vec<Known> {
    let peek = |path: PathBuf| culeak_record::peek(&path).ok().map(|(process, state)| Known { path, process, state });
    let mut known: Vec<Known> = paths.into_iter().filter_map(peek).collect();
    known.sort_by_key(|record| std::cmp::Reverse(record.process.started_at));
    known
}

/// A folder that is not there has none.
pub fn in_folder(path: &Path) -> Result<Vec<PathBuf>> {
    let records = if path.exists() { folder::records(path) } else { Ok(Vec::new()) };
    records.with_context(|| format!("cannot list {}", path.display()))
}
