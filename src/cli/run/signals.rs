//! Stands between the program and whoever started it, so that each sees the other's signals once.

pub mod set;

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{io, mem, thread};

use culeak_record::State;
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};

use self::set::SignalSet;
use super::witness::Witness;

/// Stopping and continuing are left to the terminal, which sends them to the whole process group.
const PASSED_ON: [c_int; 8] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGWINCH,
];

/// A scheduler signals a job's processes one after another, and `timeout` its child before the group.
const PATIENCE: Duration = Duration::from_millis(20);

pub struct Supervisor {
    awaited: SignalSet,
    inherited_mask: SignalSet,
    inherited_sigchld: Action,
}

/// What a process can inherit for a signal. A handler does not outlive `exec`.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Default,
    Ignore,
}

pub struct Child {
    pid: Pid,
    witness: Option<Witness>,
}

impl Child {
    pub fn pid(&self) -> u32 {
        self.pid.as_raw_pid().cast_unsigned()
    }
}

impl Supervisor {
    /// To be made before any thread starts, since a thread that does not block the signals would take them.
    pub fn new() -> io::Result<Self> {
        let awaited = SignalSet::of(PASSED_ON.into_iter().chain([libc::SIGCHLD]));
        let inherited_mask = awaited.block()?;
        // While SIGCHLD is ignored, the kernel throws a child's status away.
        let inherited_sigchld = set_action(libc::SIGCHLD, Action::Default);
        Ok(Self { awaited, inherited_mask, inherited_sigchld })
    }

    pub fn start(&self, command: &mut Command) -> io::Result<Child> {
        let (mask, sigchld) = (self.inherited_mask, self.inherited_sigchld);
        // SAFETY: the closure makes only system calls.
        unsafe {
            command.pre_exec(move || {
                set_action(libc::SIGCHLD, sigchld);
                // The one signal that cannot be passed on.
                process::set_parent_process_death_signal(Some(Signal::KILL))?;
                mask.block_only().map(drop)
            })
        };
        let witness = Witness::start();
        Ok(Child { pid: Pid::from_child(&command.spawn()?), witness })
    }

    pub fn wait(self, mut child: Child) -> io::Result<State> {
        loop {
            let arrival = self.awaited.wait()?;
            if arrival.signal != libc::SIGCHLD {
                let is_from_child = arrival.sender == child.pid.as_raw_pid();
                if !child.has_received(arrival.signal, arrival.code)
                    && !is_from_child
                    && let Some(signal) = Signal::from_named_raw(arrival.signal)
                {
                    // It may have just ended, or changed its user.
                    let _ = process::kill_process(child.pid, signal);
                }
            } else if let Some(state) = child.reap()? {
                // From here the keyboard can interrupt the report, and a scheduler that repeats itself cannot.
                let keyboard = [libc::SIGINT, libc::SIGQUIT];
                keyboard.into_iter().for_each(discard);
                SignalSet::of(keyboard).unblock()?;
                return Ok(state);
            }
        }
    }
}

impl Child {
    /// Whether the signal was sent to the whole process group, and the program is still in it.
    fn has_received(&mut self, signal: c_int, code: c_int) -> bool {
        if process::getpgid(Some(self.pid)) != Ok(process::getpgrp()) {
            return false;
        }
        thread::sleep(PATIENCE);
        let Some(seen) = self.witness.as_ref().and_then(Witness::seen) else { return code == libc::SI_KERNEL };
        if seen.contains(signal) {
            // It cannot forget, so it is replaced. All that it saw has reached the program, and may still wait here.
            let retired = mem::replace(&mut self.witness, Witness::start());
            let seen = retired.and_then(|witness| witness.seen()).unwrap_or(seen);
            PASSED_ON.into_iter().filter(|&other| seen.contains(other)).for_each(discard);
        }
        seen.contains(signal)
    }

    /// Any child is reaped: the first process of a container inherits every orphan.
    fn reap(&self) -> io::Result<Option<State>> {
        while let Some((pid, status)) = process::wait(WaitOptions::NOHANG)? {
            if pid == self.pid {
                return Ok(Some(
                    status.exit_status().map_or(State::Killed(status.terminating_signal()), State::Exited),
                ));
            }
        }
        Ok(None)
    }
}

fn discard(signal: c_int) {
    SignalSet::of([signal]).take();
}

/// Returns the action that it replaces.
fn set_action(signal: c_int, action: Action) -> Action {
    // SAFETY: no handler is installed.
    let before = unsafe { libc::signal(signal, if action == Action::Ignore { libc::SIG_IGN } else { libc::SIG_DFL }) };
    if before == libc::SIG_IGN { Action::Ignore } else { Action::Default }
}

/// Dies of the same signal, which a shell needs to see before it gives up a loop.
pub fn end_as(state: State) -> ExitCode {
    let State::Killed(Some(number)) = state else {
        return if let State::Exited(status) = state { ExitCode::from(status as u8) } else { ExitCode::FAILURE };
    };
    if let Some(signal) = Signal::from_named_raw(number) {
        // A core dump of this command would replace the program's.
        let _ = process::set_dumpable_behavior(DumpableBehavior::NotDumpable);
        set_action(number, Action::Default);
        if SignalSet::of([number]).unblock().is_ok() {
            let _ = process::kill_process(process::getpid(), signal);
        }
    }
    // The first process of a container cannot kill itself.
    ExitCode::from(128 + number as u8)
}
