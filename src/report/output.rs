//! Writing a report to a named file, without taking the place of another process's report.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use culeak_record::Process;
use rustix::fs::OFlags;

/// Writes a report piece by piece: a large one would take much of the program's memory.
pub trait Contents: FnOnce(&mut dyn Write) -> io::Result<()> {}

impl<F: FnOnce(&mut dyn Write) -> io::Result<()>> Contents for F {}

/// Returns the name used: `path`, or `path` with the pid before its ending if the file there is another process's.
pub fn write_file(path: &Path, process: &Process, contents: impl Contents) -> io::Result<PathBuf> {
    if is_stream(path) {
        return fill(&open_stream(path)?, contents).map(|()| path.to_owned());
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let started = SystemTime::UNIX_EPOCH + Duration::from_nanos(process.started_at);
    let mut name = path.to_owned();
    // Processes on other hosts or in other containers may have this pid too.
    let file = loop {
        match claim(&name, started)? {
            Some(file) => break file,
            None => name = with_pid(&name, process.pid),
        }
    };
    file.set_len(0)?;
    fill(&file, contents)?;
    // The file system's own clock is coarse, and may be another machine's. Only the owner may set the time.
    let _ = file.set_modified(SystemTime::now());
    Ok(name)
}

/// Descriptor 1 itself: opening `/dev/stdout` would give a second position in a redirected file.
pub(crate) fn write_stdout(contents: impl Contents) -> io::Result<()> {
    fill(&File::from(rustix::stdio::stdout().try_clone_to_owned()?), contents)
}

fn fill(file: &File, contents: impl Contents) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 16, file);
    contents(&mut buffered)?;
    buffered.flush()
}

pub fn is_stream(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc") || fs::metadata(path).is_ok_and(|file| !file.is_file())
}

/// Fails, rather than waits, on a FIFO that nobody reads.
fn open_stream(path: &Path) -> io::Result<File> {
    let flags = OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = OpenOptions::new().append(true).custom_flags(flags.bits().cast_signed()).open(path)?;
    rustix::fs::fcntl_setfl(&file, OFlags::APPEND)?;
    Ok(file)
}

/// The lock settles it between ranks that end at the same instant.
fn claim(path: &Path, started: SystemTime) -> io::Result<Option<File>> {
    let (file, is_new) = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            (OpenOptions::new().write(true).create(true).truncate(false).open(path)?, false)
        }
        made => (made?, true),
    };
    let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    let metadata = file.metadata()?;
    let is_free = if is_new { metadata.len() == 0 } else { !is_taken && metadata.modified()? <= started };
    Ok(is_free.then_some(file))
}

fn with_pid(path: &Path, pid: u32) -> PathBuf {
    path.with_extension(pid.to_string()).with_added_extension(path.extension().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use rustix::fs::{CWD, Mode};

    use super::*;

    fn starting_now(pid: u32) -> Process {
        let started_at = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
        Process { pid, started_at, ..Process::default() }
    }

    #[test]
    fn an_older_file_is_replaced_and_a_newer_one_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/report.json");
        let (first, beside) = (starting_now(1), starting_now(2));
        assert_eq!(write_file(&path, &first, |out| out.write_all(b"the first")).unwrap(), path);
        assert_eq!(
            write_file(&path, &beside, |out| out.write_all(b"beside")).unwrap(),
            folder.path().join("new/report.2.json")
        );
        assert_eq!(fs::read(&path).unwrap(), b"the first");
        assert_eq!(write_file(&path, &starting_now(3), |out| out.write_all(b"later")).unwrap(), path);
        assert_eq!(fs::read(&path).unwrap(), b"later");
    }

    #[test]
    fn a_fifo_is_written_to_and_never_waited_for() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pipe");
        rustix::fs::mkfifoat(CWD, &path, Mode::RWXU).unwrap();
        assert!(write_file(&path, &Process::default(), |out| out.write_all(b"lost")).is_err());
        let mut reader = File::from(rustix::fs::open(&path, OFlags::NONBLOCK, Mode::empty()).unwrap());
        write_file(&path, &Process::default(), |out| out.write_all(b"report")).unwrap();
        let mut text = String::new();
        reader.read_to_string(&mut text).unwrap();
        assert_eq!(text, "report");
    }
}
