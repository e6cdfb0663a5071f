//! Tells a signal that was sent to this process alone from one that the program has had too.
//!
//! The kernel does not say which it was. So an idle process waits in the same process group with the signals blocked,
//! where the terminal, `timeout` and a scheduler all reach it, and what is pending for it is the answer.

use std::ffi::c_int;
use std::fs;
use std::process::{Child, Command, Stdio};

/// The kernel's mask of pending signals, with signal 1 in its lowest bit.
#[derive(Clone, Copy)]
pub struct Pending(u64);

impl Pending {
    pub fn contains(self, signal: c_int) -> bool {
        self.0 >> (signal - 1) & 1 == 1
    }
}

/// Dropping it closes the process's input, which ends it.
pub struct Witness(Child);

impl Witness {
    /// It inherits the blocked signals. Its name is not ours, so that `pkill culeak` passes it by.
    pub fn start() -> Option<Self> {
        let mut command = Command::new("cat");
        command.env_remove("LD_PRELOAD").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().ok().map(Self)
    }

    pub fn seen(&self) -> Option<Pending> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id())).ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?;
        u64::from_str_radix(mask.trim(), 16).ok().map(Pending)
    }
}
