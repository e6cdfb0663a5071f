//! How the run's processes ended, for those that had no time to write it.
//!
//! Only a parent is told. So the run learns it of its own child, from the parents that have the library and
//! [pass it on](culeak_record::roll::Death), and from Linux 6.15 on by a descriptor that it holds for each process.

use std::collections::HashMap;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::SystemTime;

use culeak_record::roll::Death;
use culeak_record::{Identity, Process, State};
use culeak_report::Launch;
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::descendants::ending_of_zombie;

/// The run needs descriptors for the records too.
const MOST_DESCRIPTORS: usize = 256;

#[derive(Clone, Copy)]
pub struct Ending {
    pub state: State,
    /// In nanoseconds since 1970, if it was learnt as it happened.
    pub at: Option<u64>,
}

#[derive(Default)]
pub struct Endings {
    /// Of each pid, the endings that a parent saw, the earliest first. A pid can be used again.
    told: HashMap<u32, Vec<Ending>>,
    /// By pid, and by when the process that signed for it began.
    followed: HashMap<(u32, u64), OwnedFd>,
    read: HashMap<(u32, u64), State>,
}

impl Endings {
    pub fn hear(&mut self, Death { pid, signal }: Death) {
        let at = SystemTime::UNIX_EPOCH.elapsed().ok().map(|since| since.as_nanos() as u64);
        self.told.entry(pid).or_default().push(Ending { state: State::Killed(Some(signal)), at });
    }

    pub fn add_own_child(&mut self, Launch { process, state, seconds }: &Launch) {
        let at = Some(process.started_at + (seconds * 1e9) as u64);
        self.told.entry(process.pid).or_default().push(Ending { state: *state, at });
    }

    pub fn follow(&mut self, pid: u32, started_at: u64) {
        self.followed.retain(|&key, descriptor| match status_by(descriptor) {
            Some(status) => {
                self.read.insert(key, state_of(status));
                false
            }
            None => true,
        });
        if self.followed.len() < MOST_DESCRIPTORS
            && let Some(raw) = Pid::from_raw(pid.cast_signed())
            && let Ok(descriptor) = pidfd_open(raw, PidfdFlags::empty())
        {
            self.followed.insert((pid, started_at), descriptor);
        }
    }

    /// For a process of this host that has ended.
    pub fn of(&self, process: &Process) -> Option<Ending> {
        let mut told = self.told.get(&process.pid).into_iter().flatten();
        if let Some(ending) = told.find(|ending| ending.at > Some(process.started_at)) {
            return Some(*ending);
        }
        // In another namespace, the pid that it signed with is not the one that the kernel knows it by here.
        if process.identity.pid_namespace != Identity::of_this_process().pid_namespace {
            return None;
        }
        let key = (process.pid, process.started_at);
        let status = ending_of_zombie(process.pid, process.identity.start_ticks);
        let status = status.or_else(|| status_by(self.followed.get(&key)?));
        status.map(state_of).or(self.read.get(&key).copied()).map(|state| Ending { state, at: None })
    }

    /// The pid and the signal of each process that a parent saw die of a fault.
    pub fn faults(&self) -> Vec<(u32, i32)> {
        let mut faults = Vec::new();
        for (&pid, endings) in &self.told {
            for ending in endings.iter().filter(|ending| ending.state.fault().is_some()) {
                if let State::Killed(Some(signal)) = ending.state {
                    faults.push((pid, signal));
                }
            }
        }
        faults
    }
}

fn state_of(status: ExitStatus) -> State {
    status.code().map_or(State::Killed(status.signal()), State::Exited)
}

/// `None` until its parent has waited for the process, and on a kernel that does not keep the status.
fn status_by(descriptor: &OwnedFd) -> Option<ExitStatus> {
    /// The first version of the kernel's `pidfd_info`.
    #[repr(C)]
    #[derive(Default)]
    struct Info {
        mask: u64,
        others: [u32; 13],
        exit_code: i32,
    }
    const GET_INFO: u32 = 0xC040_FF0B;
    const EXIT: u64 = 1 << 3;
    let mut info = Info { mask: EXIT, ..Info::default() };
    // SAFETY: the request's number has the structure's size in it, and the kernel writes no more than that.
    let result = unsafe { libc::ioctl(descriptor.as_raw_fd(), GET_INFO as _, &mut info) };
    (result == 0 && info.mask & EXIT != 0).then(|| ExitStatus::from_raw(info.exit_code))
}
