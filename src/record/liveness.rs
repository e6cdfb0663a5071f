//! Tells whether the process behind an unfinished record still runs.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

use rustix::fs::{FlockOperation, flock};

use crate::{Identity, Process, State};

impl Identity {
    pub fn of_this_process() -> Self {
        Self {
            boot: fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().into(),
            pid_namespace: fs::metadata("/proc/self/ns/pid").map_or(0, |about| about.ino()),
            // An emulator makes up `/proc/self/stat`, but leaves the main thread's as other processes see it.
            start_ticks: start_ticks(&format!("self/task/{}", std::process::id())).unwrap_or(0),
        }
    }
}

impl Process {
    pub fn this_host() -> String {
        rustix::system::uname().nodename().to_string_lossy().into_owned()
    }
}

/// `locked_file` is the record, if its writer holds a lock on it.
pub(crate) fn state(process: &Process, locked_file: Option<&File>) -> State {
    let (theirs, ours) = (&process.identity, Identity::of_this_process());
    let same_host = process.host == Process::this_host();
    let same_boot = theirs.boot == ours.boot && (same_host || !ours.boot.is_empty());
    let runs = match locked_file {
        _ if !same_boot => same_host.then_some(false),
        _ if same_host && theirs.pid_namespace == ours.pid_namespace => {
            Some(start_ticks(&process.pid.to_string()) == Some(theirs.start_ticks))
        }
        // Its pid means nothing in our container, but its lock does.
        Some(file) if theirs.pid_namespace != ours.pid_namespace => {
            Some(flock(file, FlockOperation::NonBlockingLockShared).is_err())
        }
        _ => None,
    };
    runs.map_or(State::Unknown, |runs| if runs { State::Running } else { State::Killed(None) })
}

/// `None` once the process has ended, even if its parent has not yet waited for it.
fn start_ticks(pid: &str) -> Option<u64> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The command's name comes first, in brackets, and may hold anything.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let (state, threads) = (*fields.first()?, *fields.get(17)?);
    // A main thread that has left is a zombie too, while the others run on.
    let has_ended = matches!(state, "Z" | "X") && matches!(threads, "0" | "1");
    fields.get(19).filter(|_| !has_ended)?.parse().ok()
}
