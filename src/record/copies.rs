//! Copies of a record, for a folder in which it [cannot be mapped](crate::mounts).
//!
//! ```text
//!  the process ──stores──▶ the original, on a local disk ──copied whole──▶ FOLDER/PID.culeak
//!                                    ▲                                             │
//!                                    └──── a reader on the same host goes on ──────┘
//! ```
//!
//! A copy names its original, so on the process's own host a running or killed job reads as exactly as ever. Any other
//! host sees the latest copy. The process makes the last one as it exits. If it is killed, a `culeak run` on that host
//! does. Whoever makes the last copy removes the original.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::mounts::Mounts;
use crate::write::storage::{claim_name, draft_of};
use crate::{FrozenRecord, ReadError, folder};

/// The time between two copies, unless they are slow to make.
pub const INTERVAL: Duration = Duration::from_secs(2);

/// Makes a private folder for originals on a file system that can hold them.
pub fn prepare_originals(mounts: &Mounts) -> io::Result<PathBuf> {
    let parents = [std::env::temp_dir(), "/tmp".into(), "/dev/shm".into()];
    let mut trouble = io::Error::other("neither TMPDIR, /tmp nor /dev/shm is on a local disk that overwrites in place");
    for parent in parents.iter().filter(|parent| parent.is_absolute() && mounts.can_map_in(parent)) {
        let path = folder::private_path(parent, "culeak-live");
        match folder::prepare_default(&path) {
            Ok(()) => return Ok(path),
            Err(error) => trouble = error,
        }
    }
    Err(trouble)
}

/// Where one process's copies go.
pub struct Destination {
    pub folder: PathBuf,
    pub pid: u32,
    /// Known once there has been a copy.
    pub path: Option<PathBuf>,
}

impl Destination {
    /// A reader sees the earlier copy or the new one, whole. If not even the first can be written, an empty file stays.
    pub fn replace(&mut self, contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
        let (path, draft) = match self.path.clone() {
            Some(path) => {
                let draft =
                    File::options().write(true).create(true).truncate(true).mode(0o600).open(draft_of(&path))?;
                (path, draft)
            }
            None => claim_name(&self.folder, self.pid)?,
        };
        let mut out = BufWriter::with_capacity(1 << 18, draft);
        // A network file system may tell of a full disk only when the data is sent.
        let written = contents(&mut out).and_then(|()| out.flush()).and_then(|()| out.get_ref().sync_data());
        let (draft, _) = out.into_parts();
        if written.is_err() && self.path.is_some() {
            let _ = fs::remove_file(draft_of(&path));
            return written;
        }
        if written.is_err() {
            draft.set_len(0)?;
        }
        drop(draft);
        fs::rename(draft_of(&path), &path)?;
        self.path = Some(path);
        written
    }

    /// For a process that has ended without making its last copy.
    pub fn finish_for(&mut self, original: &Path) -> Result<(), ReadError> {
        let record = FrozenRecord::read(original)?;
        self.replace(|out| record.write_to(out))?;
        Ok(fs::remove_file(original)?)
    }
}
