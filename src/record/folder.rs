//! Folders of records, and the private one that is used when none is named.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use crate::{State, peek};

pub const ENDING: &str = "culeak";
const DEFAULT_FOLDER_BYTES: u64 = 256 << 20;

/// Where records go by default. It may not exist yet.
pub fn default_path() -> PathBuf {
    let parent = std::env::var_os("TMPDIR").filter(|path| !path.is_empty()).unwrap_or_else(|| "/tmp".into());
    let first = Path::new(&parent).join(format!("culeak-{}", geteuid().as_raw()));
    // Anyone can take a name in /tmp, so pass over those that are not ours.
    let mut names = (2..100).map(|attempt| first.with_extension(attempt.to_string()));
    let is_usable = |path: &PathBuf| fs::symlink_metadata(path).ok().is_none_or(|about| is_private(&about));
    if is_usable(&first) { first } else { names.find(is_usable).unwrap_or(first) }
}

/// Makes the folder from [`default_path`], checks that it is ours alone, and trims it.
pub fn prepare_default(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    if !is_private(&fs::symlink_metadata(path)?) {
        return Err(io::Error::other("it belongs to another user, or others may write to it"));
    }
    trim(path, DEFAULT_FOLDER_BYTES)
}

/// The records in a folder, newest first.
pub fn records(folder: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(listing(folder)?.into_iter().map(|(path, _)| path).collect())
}

fn is_private(about: &Metadata) -> bool {
    about.is_dir() && about.uid() == geteuid().as_raw() && about.mode() & 0o022 == 0
}

fn listing(folder: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut found: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|path| path.extension().is_some_and(|ending| ending == ENDING))
        .filter_map(|path| fs::metadata(&path).ok().filter(Metadata::is_file).map(|about| (path, about)))
        .collect();
    found.sort_by(|(first_path, first), (second_path, second)| {
        (second.modified().ok(), second_path).cmp(&(first.modified().ok(), first_path))
    });
    Ok(found)
}

/// Removes the oldest records of ended processes until the rest fit.
fn trim(folder: &Path, most_bytes: u64) -> io::Result<()> {
    let found = listing(folder)?;
    let mut bytes: u64 = found.iter().map(|(_, about)| about.len()).sum();
    for (path, about) in found.iter().rev() {
        if bytes <= most_bytes {
            break;
        }
        let may_run = matches!(peek(path), Ok((_, State::Running | State::Unknown)));
        if !may_run && fs::remove_file(path).is_ok() {
            bytes -= about.len();
        }
    }
    Ok(())
}
