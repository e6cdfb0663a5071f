//! A mark that all of the command's descendants inherit, whatever becomes of their parents, environment, session or user.
//!
//! It is a resource limit that Linux does not enforce, set to a huge number of the run's own. Adopting orphans as a
//! subreaper would find them too, but a worker that waits for its parent's pid to become 1 would then wait for ever.

use std::hash::{BuildHasher, RandomState};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, ptr};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// With their names in `/proc/PID/limits`. gVisor refuses to set the first.
const UNENFORCED: [(Resource, &str); 2] = [(Resource::Locks, "Max file locks"), (Resource::Rss, "Max resident set")];
const LEAST: u64 = 1 << 62;

#[derive(Clone, Copy)]
pub struct Mark {
    resource: Resource,
    name: &'static str,
    value: u64,
}

impl Mark {
    /// `None` if each limit is in use, or cannot be set.
    pub fn put_on(command: &mut Command) -> Option<Self> {
        let (resource, name) = UNENFORCED.into_iter().find(|&(resource, _)| is_free(resource))?;
        let value = LEAST + RandomState::new().hash_one(std::process::id()) % LEAST;
        // SAFETY: the closure makes only a system call.
        unsafe { command.pre_exec(move || Ok(setrlimit(resource, Rlimit { current: Some(value), maximum: None })?)) };
        Some(Self { resource, name, value })
    }

    pub fn is_on(self, pid: u32) -> bool {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: with no new limit, the call only writes the one that it is given.
        if unsafe { libc::prlimit(pid.cast_signed(), self.resource as _, ptr::null(), &mut limit) } == 0 {
            return limit.rlim_cur == self.value;
        }
        // The call is refused for another user's process, whose file anyone may read.
        let limits = fs::read_to_string(format!("/proc/{pid}/limits")).unwrap_or_default();
        let Some(figures) = limits.lines().find_map(|line| line.strip_prefix(self.name)) else { return false };
        figures.split_whitespace().next() == Some(&self.value.to_string())
    }
}

/// Unlimited, or marked by a run around this one.
fn is_free(resource: Resource) -> bool {
    let limit = getrlimit(resource);
    limit.maximum.is_none() && limit.current.is_none_or(|value| value >= LEAST) && setrlimit(resource, limit).is_ok()
}
