//! Stands between the program and whoever started it, so that each sees the other's signals once.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{io, mem, thread};

use culeak_record::State;
use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::{self, SigHandler, SigSet, SigmaskHow, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{Pid, getpgid, getpgrp};
use rustix::process::{WaitOptions, wait};

use super::witness::Witness;

/// Stopping and continuing are left to the terminal, which sends them to the whole process group.
const PASSED_ON: [Signal; 8] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
    Signal::SIGALRM,
    Signal::SIGWINCH,
];

/// A scheduler signals a job's processes one after another, and `timeout` its child before the group.
const PATIENCE: Duration = Duration::from_millis(20);

pub struct Supervisor {
    arrivals: SignalFd,
    inherited_mask: SigSet,
    inherited_sigchld: SigHandler,
}

pub struct Child {
    pid: Pid,
    witness: Option<Witness>,
}

impl Child {
    pub fn pid(&self) -> u32 {
        self.pid.as_raw().cast_unsigned()
    }
}

impl Supervisor {
    /// To be made before any thread starts, since a thread that does not block the signals would take them.
    pub fn new() -> io::Result<Self> {
        let awaited: SigSet = PASSED_ON.into_iter().chain([Signal::SIGCHLD]).collect();
        let inherited_mask = awaited.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        // SAFETY: no handler is installed. While SIGCHLD is ignored, the kernel throws a child's status away.
        let inherited_sigchld = unsafe { signal::signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;
        Ok(Self { arrivals: SignalFd::with_flags(&awaited, SfdFlags::SFD_CLOEXEC)?, inherited_mask, inherited_sigchld })
    }

    pub fn start(&self, command: &mut Command) -> io::Result<Child> {
        let (mask, sigchld) = (self.inherited_mask, self.inherited_sigchld);
        // SAFETY: the closure makes only system calls, and what a process inherits is never a handler.
        unsafe {
            command.pre_exec(move || {
                signal::signal(Signal::SIGCHLD, sigchld)?;
                // The one signal that cannot be passed on.
                prctl::set_pdeathsig(Signal::SIGKILL)?;
                Ok(mask.thread_set_mask()?)
            })
        };
        let witness = Witness::start();
        Ok(Child { pid: Pid::from_raw(command.spawn()?.id().cast_signed()), witness })
    }

    pub fn wait(self, mut child: Child) -> io::Result<State> {
        loop {
            let Some(arrival) = self.arrivals.read_signal()? else { continue };
            let signal = Signal::try_from(arrival.ssi_signo.cast_signed())?;
            if signal != Signal::SIGCHLD {
                let is_from_child = arrival.ssi_pid == child.pid();
                if !child.has_received(signal, arrival.ssi_code) && !is_from_child {
                    // It may have just ended, or changed its user.
                    let _ = signal::kill(child.pid, signal);
                }
            } else if let Some(state) = child.reap()? {
                // From here the keyboard can interrupt the report, and a scheduler that repeats itself cannot.
                let keyboard = [Signal::SIGINT, Signal::SIGQUIT];
                keyboard.into_iter().try_for_each(discard)?;
                SigSet::from_iter(keyboard).thread_unblock()?;
                return Ok(state);
            }
        }
    }
}

impl Child {
    /// Whether the signal was sent to the whole process group, and the program is still in it.
    fn has_received(&mut self, signal: Signal, code: i32) -> bool {
        if getpgid(Some(self.pid)) != Ok(getpgrp()) {
            return false;
        }
        thread::sleep(PATIENCE);
        let Some(seen) = self.witness.as_ref().and_then(Witness::seen) else { return code == libc::SI_KERNEL };
        if seen.contains(signal) {
            // It cannot forget, so it is replaced. All that it saw has reached the program, and may still wait here.
            let retired = mem::replace(&mut self.witness, Witness::start());
            let seen = retired.and_then(|witness| witness.seen()).unwrap_or(seen);
            PASSED_ON.into_iter().filter(|&other| seen.contains(other)).for_each(|other| drop(discard(other)));
        }
        seen.contains(signal)
    }

    /// Any child is reaped: the first process of a container inherits every orphan.
    fn reap(&self) -> io::Result<Option<State>> {
        while let Some((pid, status)) = wait(WaitOptions::NOHANG)? {
            if pid.as_raw_nonzero().get() == self.pid.as_raw() {
                return Ok(Some(
                    status.exit_status().map_or(State::Killed(status.terminating_signal()), State::Exited),
                ));
            }
        }
        Ok(None)
    }
}

fn discard(signal: Signal) -> io::Result<()> {
    SignalFd::with_flags(&signal.into(), SfdFlags::SFD_NONBLOCK)?.read_signal()?;
    Ok(())
}

/// Dies of the same signal, which a shell needs to see before it gives up a loop.
pub fn end_as(state: State) -> ExitCode {
    let State::Killed(Some(number)) = state else {
        return if let State::Exited(status) = state { ExitCode::from(status as u8) } else { ExitCode::FAILURE };
    };
    if let Ok(signal) = Signal::try_from(number) {
        // A core dump of this command would replace the program's.
        let _ = prctl::set_dumpable(false);
        // SAFETY: no handler is installed.
        let _ = unsafe { signal::signal(signal, SigHandler::SigDfl) };
        let _ = SigSet::from(signal).thread_unblock().and_then(|()| signal::raise(signal));
    }
    // The first process of a container cannot kill itself.
    ExitCode::from(128 + number as u8)
}
