//! From a pid to its records, wherever the process was told to keep them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use culeak_record::{Process, State, folder, secrets};

use crate::known::{self, Known};
use crate::unwatched;

/// A command line can be megabytes long.
const MOST_WORDS: usize = 64;

/// Its own record or, for a launcher, those of its descendants. `home` is searched for one that has ended.
pub fn records(pid: u32, home: &Path) -> Result<Vec<PathBuf>> {
    let mut running: Vec<PathBuf> = record_of(pid).map_or_else(|| below(pid), |own| vec![own]);
    running.sort();
    running.dedup();
    if !running.is_empty() {
        return Ok(running);
    }
    let exists = Path::new(&format!("/proc/{pid}")).exists();
    let is_meant = |record: &Known| {
        let may_run = matches!(record.state, State::Running | State::Unknown);
        // An ended process's pid may have gone to another since.
        record.process.pid == pid && (may_run || !exists || maps(pid).is_some_and(|maps| maps.is_empty()))
    };
    let mut known = known::peek_all(known::in_folder(home)?);
    known.sort_by_key(|record| record.process.host != Process::this_host());
    if let Some(record) = known.into_iter().find(is_meant) {
        return Ok(vec![record.path]);
    }
    match maps(pid) {
        _ if !exists => bail!("there is no process {pid}, and no record of one: `culeak list` shows those known"),
        None => bail!("process {pid} is another user's: run this command as that user"),
        Some(maps) if maps.contains("/libshim.so") => {
            bail!("process {pid} is being watched, but has no record: it has not used CUDA yet")
        }
        Some(_) => bail!(
            "process {pid} is not being watched: start it with `culeak run -- PROGRAM` to see its lines{}",
            String::from_iter(unwatched::describe(pid).iter().map(|line| format!("\n  {line}")))
        ),
    }
}

pub fn maps(pid: u32) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/maps")).ok()?).into_owned())
}

/// With its secrets masked. Empty once the process has ended.
pub fn command(pid: u32) -> Vec<String> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let words = String::from_utf8_lossy(&line);
    secrets::mask_command(&Vec::from_iter(words.split_terminator('\0').take(MOST_WORDS).map(String::from)))
}

/// The file that a line of [`maps`] names.
pub fn mapped_file(line: &str) -> Option<&Path> {
    Some(Path::new(line[line.find('/')?..].trim_end_matches(" (deleted)")))
}

/// A forked process has its parent's record mapped too, and keeps that process's GPU memory.
pub fn mapped_records(maps: &str) -> impl Iterator<Item = &Path> {
    maps.lines().filter_map(mapped_file).filter(|path| path.extension().is_some_and(|ending| ending == folder::ENDING))
}

/// A process in a container has its own view of the folders.
fn record_of(pid: u32) -> Option<PathBuf> {
    let from_here = |path: &Path| {
        let inside = PathBuf::from(format!("/proc/{pid}/root{}", path.display()));
        let identity = |path: &Path| rustix::fs::stat(path).ok().map(|file| (file.st_dev, file.st_ino));
        if identity(&inside).is_none_or(|file| Some(file) == identity(path)) { path.to_owned() } else { inside }
    };
    let newest = known::peek_all(mapped_records(&maps(pid)?).map(from_here).collect()).into_iter().next();
    newest.map(|record| record.path)
}

fn below(pid: u32) -> Vec<PathBuf> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: Vec<String> = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    let children = lists.iter().flat_map(|list| list.split_whitespace()).flat_map(str::parse);
    children.flat_map(|child| record_of(child).into_iter().chain(below(child))).collect()
}
