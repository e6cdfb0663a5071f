//! What `/proc` says of other processes. None of it stops or signals one.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use culeak_record::RUN_VARIABLE;

// Places in `stat`, from the field after the name.
const STATE: usize = 0;
const PARENT: usize = 1;
const START_TICKS: usize = 19;
const WAIT_STATUS: usize = 49;

/// Whether there is a `/proc`, and its pids are those that this process knows.
pub fn is_ours() -> bool {
    fs::read_link("/proc/self").is_ok_and(|pid| pid == Path::new(&std::process::id().to_string()))
}

pub fn pids() -> HashSet<u32> {
    numbers_in("/proc").collect()
}

pub fn parent(pid: u32) -> Option<u32> {
    stat(pid)?.get(PARENT)?.parse().ok()
}

/// Its main thread is a zombie before the others have gone.
pub fn has_ended(pid: u32) -> bool {
    let Some(fields) = stat(pid) else { return true };
    fields.get(STATE).is_some_and(|state| state == "Z") && numbers_in(&format!("/proc/{pid}/task")).count() <= 1
}

/// How a process ended for which nobody has waited yet.
pub fn ending_of_zombie(pid: u32, start_ticks: u64) -> Option<ExitStatus> {
    let fields = stat(pid)?;
    if fields.get(STATE)? != "Z" || *fields.get(START_TICKS)? != start_ticks.to_string() {
        return None;
    }
    // A kernel that will not say, or cannot, gives 0.
    fields.get(WAIT_STATUS)?.parse().ok().filter(|&status| status != 0).map(ExitStatus::from_raw)
}

/// Whether the process started with the variable of this run, or of one within it.
pub fn has_run_variable(pid: u32, run: &str) -> bool {
    let wanted = format!("{RUN_VARIABLE}={run}");
    let variables = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    variables.split(|&byte| byte == 0).any(|variable| variable.starts_with(wanted.as_bytes()))
}

/// The address space of a process that has not ended.
pub struct Memory {
    /// That of a thread which is still there. The main thread may have left before the others.
    pub thread: u32,
    pub pages: u64,
}

impl Memory {
    pub fn of(pid: u32) -> Option<Self> {
        Self::through(pid).or_else(|| numbers_in(&format!("/proc/{pid}/task")).find_map(Self::through))
    }

    fn through(thread: u32) -> Option<Self> {
        let sizes = fs::read_to_string(format!("/proc/{thread}/statm")).ok()?;
        let pages = sizes.split(' ').next()?.parse().ok()?;
        (pages > 0).then_some(Self { thread, pages })
    }
}

/// Something that changes at each `exec`, and costs the process nothing to read. `None` if it may not be looked into.
pub fn image(thread: u32) -> Option<Vec<u8>> {
    match fs::read(format!("/proc/{thread}/auxv")) {
        Err(error) if error.kind() == ErrorKind::NotFound => fs::read(format!("/proc/{thread}/cmdline")).ok(),
        vector => vector.ok(),
    }
}

fn stat(pid: u32) -> Option<Vec<String>> {
    let line = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name comes first, in brackets, and may hold anything.
    Some(String::from_utf8_lossy(&line).rsplit_once(')')?.1.split_whitespace().map(String::from).collect())
}

fn numbers_in(folder: &str) -> impl Iterator<Item = u32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
