//! Tells a signal that was sent to this process alone from one that the program has had too.
//!
//! The kernel does not say which it was. So an idle process waits in the same process group with the signals blocked,
//! where the terminal, `timeout` and a scheduler all reach it, and what is pending for it is the answer.

use std::fs;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{SigSet, Signal};

/// Dropping it closes the process's input, which ends it.
pub struct Witness(Child);

impl Witness {
    /// It inherits the blocked signals. Its name is not ours, so that `pkill culeak` passes it by.
    pub fn start() -> Option<Self> {
        let mut command = Command::new("cat");
        command.env_remove("LD_PRELOAD").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().ok().map(Self)
    }

    pub fn seen(&self) -> Option<SigSet> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id())).ok()?;
        let pending =
            u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?.trim(), 16).ok()?;
        Some(Signal::iterator().filter(|&signal| pending >> (signal as i32 - 1) & 1 == 1).collect())
    }
}
