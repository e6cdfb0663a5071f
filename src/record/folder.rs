//! Folders of records, and the private one that is used when none is named.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use crate::{State, peek, roll};

pub const ENDING: &str = "culeak";
/// The newest records of a default folder are kept up to this size.
const KEPT_BYTES: u64 = 256 << 20;
/// The record of a process that was killed or failed is what its owner will come looking for, so those are kept longer.
const KEPT_BYTES_OF_FAILURES: u64 = 1 << 30;

/// Where records go by default. It may not exist yet.
pub fn default_path() -> PathBuf {
    let parent = std::env::var_os("TMPDIR").filter(|path| !path.is_empty()).unwrap_or_else(|| "/tmp".into());
    private_path(Path::new(&parent), "culeak")
}

pub(crate) fn private_path(parent: &Path, name: &str) -> PathBuf {
    let first = parent.join(format!("{name}-{}", geteuid().as_raw()));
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
    trim(path)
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

/// Removes the records that lie beyond the newest, unless somebody is likely to want them yet.
fn trim(folder: &Path) -> io::Result<()> {
    let (mut all_bytes, mut failure_bytes) = (0, 0);
    for (path, about) in listing(folder)? {
        all_bytes += about.len();
        if all_bytes <= KEPT_BYTES {
            continue;
        }
        let is_kept = match peek(&path) {
            Ok((_, State::Running | State::Unknown)) => true,
            Ok((process, _)) if roll::is_awaited(&process) => true,
            Ok((_, State::Exited(0))) | Err(_) => false,
            Ok(_) => {
                let has_room = failure_bytes < KEPT_BYTES_OF_FAILURES;
                failure_bytes += about.len();
                has_room
            }
        };
        if !is_kept {
            // Another process may be trimming too.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
