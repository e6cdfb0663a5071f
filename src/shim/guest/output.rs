//! Our words on the program's stderr, without a signal and without writing into a file of the program's.

use std::ffi::c_int;
use std::fs::File;
use std::io::{Cursor, Write};
use std::mem::{ManuallyDrop, zeroed};
use std::os::fd::FromRawFd;
use std::sync::OnceLock;

use super::signals::without_write_signals;

/// A file's device and inode.
type FileIdentity = (u64, u64);

static FIRST_STDERR: OnceLock<Option<FileIdentity>> = OnceLock::new();

/// As the process starts.
pub fn remember_stderr() {
    FIRST_STDERR.get_or_init(|| identity(libc::STDERR_FILENO));
}

/// It needs no heap, so a long message is cut.
pub fn complain(message: impl std::fmt::Display) {
    let mut line = [b'\n'; 1024];
    let mut room = Cursor::new(&mut line[..1023]);
    let _ = write!(room, "culeak: {message}");
    let length = room.position() as usize;
    write_to_stderr(&line[..=length]);
}

pub fn write_to_stderr(text: &[u8]) {
    if !text.is_empty() && is_still_for_messages() {
        // SAFETY: the descriptor is open, and the file is never dropped, so it stays open.
        let mut stderr = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) });
        without_write_signals(|| drop(stderr.write_all(text)));
    }
}

/// A daemon may have closed descriptor 2 and opened its data there. One that redirects it on purpose sends stdout along.
fn is_still_for_messages() -> bool {
    let now = identity(libc::STDERR_FILENO);
    // SAFETY: the call takes only a number.
    let is_terminal = || unsafe { libc::isatty(libc::STDERR_FILENO) } == 1;
    now.is_some() && (FIRST_STDERR.get() == Some(&now) || now == identity(libc::STDOUT_FILENO) || is_terminal())
}

fn identity(descriptor: c_int) -> Option<FileIdentity> {
    // SAFETY: zeros are a valid `stat`, and the call only fills it in.
    unsafe {
        let mut about: libc::stat = zeroed();
        (libc::fstat(descriptor, &mut about) == 0).then_some((about.st_dev, about.st_ino))
    }
}
