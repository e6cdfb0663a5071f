//! The memory behind a record: chunks that never move, in a file for as long as the file can grow.
//!
//! No descriptor stays open, because the program may close and reuse any of them.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{FlockOperation, Mode, OFlags, flock};
use rustix::process::{Resource, getrlimit};

use crate::folder::ENDING;
use crate::layout::Word;

pub(super) struct RecordFile {
    pub path: PathBuf,
    /// Device and inode, so that another file under our name is never written to.
    identity: (u64, u64),
    pub is_locked: bool,
}

impl RecordFile {
    /// Makes a file under a name that readers pass over, until [`Self::reveal`].
    ///
    /// If the disk has no room, an empty file stays. It tells a reader of the folder that a process went unrecorded.
    pub fn create(folder: &Path, pid: u32, bytes: usize) -> io::Result<(Self, &'static [Word])> {
        let _plugs = plug_closed_streams();
        let (path, file) = claim_name(folder, pid)?;
        // The lock lasts as long as the mapping, and tells readers in other containers that we still run.
        let is_locked = flock(&file, FlockOperation::NonBlockingLockExclusive).is_ok();
        let mapped = file.metadata().and_then(|about| Ok(((about.dev(), about.ino()), map_file(&file, 0, bytes)?)));
        let (identity, words) =
            mapped.inspect_err(|_| drop(file.set_len(0).and(fs::rename(draft_of(&path), &path))))?;
        Ok((Self { path, identity, is_locked }, words))
    }

    pub fn reveal(&self) -> io::Result<()> {
        fs::rename(draft_of(&self.path), &self.path)
    }

    pub fn grow(&self, offset: usize, bytes: usize) -> io::Result<&'static [Word]> {
        let _plugs = plug_closed_streams();
        let file = OpenOptions::new().read(true).write(true).open(&self.path)?;
        let about = file.metadata()?;
        if (about.dev(), about.ino()) != self.identity {
            return Err(io::Error::from_raw_os_error(libc::ESTALE));
        }
        map_file(&file, offset, bytes)
    }
}

/// Keeps a file of ours from becoming descriptor 0, 1 or 2, to which another thread may still be printing. To such a
/// thread, a plug is as good as closed.
pub fn plug_closed_streams() -> Vec<OwnedFd> {
    let plugs = std::iter::from_fn(|| rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok());
    plugs.take_while(|plug| plug.as_raw_fd() <= libc::STDERR_FILENO).collect()
}

/// The name under which a record is written until it can be read.
pub(crate) fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("part")
}

/// Returns a name for a record, and its open draft. Whoever makes the draft owns the name, so hosts that share a folder
/// and a pid cannot collide.
pub(crate) fn claim_name(folder: &Path, pid: u32) -> io::Result<(PathBuf, File)> {
    for attempt in 1..100_000 {
        let suffix = if attempt == 1 { String::new() } else { format!("-{attempt}") };
        let finished = folder.join(format!("{pid}{suffix}.{ENDING}"));
        let path = draft_of(&finished);
        if finished.is_symlink() || finished.exists() {
            continue;
        }
        match OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(&path) {
            Ok(_) if finished.exists() => fs::remove_file(&path)?,
            Ok(file) => return Ok((finished, file)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

fn map_file(file: &File, offset: usize, bytes: usize) -> io::Result<&'static [Word]> {
    // Going past the limit would raise SIGXFSZ.
    if getrlimit(Resource::Fsize).current.is_some_and(|limit| (offset + bytes) as u64 > limit) {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    // Without its blocks reserved, a store to the mapping would raise SIGBUS on a full disk.
    loop {
        // SAFETY: the call takes only numbers, and the descriptor is open.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), offset as i64, bytes as i64) } {
            0 => return MmapOptions::new().offset(offset as u64).len(bytes).map_raw(file).map(keep_forever),
            libc::EINTR => {}
            error => return Err(io::Error::from_raw_os_error(error)),
        }
    }
}

pub(super) fn map_anonymous(bytes: usize) -> io::Result<&'static [Word]> {
    MmapOptions::new().len(bytes).map_anon().map(|mapping| keep_forever(mapping.into()))
}

fn keep_forever(mapping: MmapRaw) -> &'static [Word] {
    let mapping = std::mem::ManuallyDrop::new(mapping);
    // SAFETY: the mapping is writable, page-aligned and never unmapped, and is only ever used as atomic words.
    unsafe { std::slice::from_raw_parts(mapping.as_mut_ptr().cast(), mapping.len() / size_of::<Word>()) }
}
