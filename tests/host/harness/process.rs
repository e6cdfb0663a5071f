//! Runs a process in folders of its own, with a clean environment and a time limit.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::{NamedTempFile, TempDir};

const TIME_LIMIT: Duration = Duration::from_secs(180);

/// A folder that goes when the test ends. Programs start in it, and it holds their `home`, `tmp`, `cache` and `records`.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        ["home", "tmp"].iter().for_each(|folder| fs::create_dir(sandbox.path(folder)).unwrap());
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// The names in a folder, sorted. A missing folder is empty.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null()).env_clear().env("PATH", env::var_os("PATH").unwrap());
        let folders = [("HOME", "home"), ("TMPDIR", "tmp"), ("XDG_CACHE_HOME", "cache"), ("CULEAK_DIR", "records")];
        command.env("LANG", "C.UTF-8").envs(folders.map(|(name, folder)| (name, self.path(folder))));
        command.envs(env::vars().filter(|(name, _)| name.starts_with("QEMU_")));
        command
    }

    pub fn culeak_command(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_culeak"))
    }

    pub fn culeak(&self, args: &[&str]) -> Output {
        self.output(self.culeak_command().args(args))
    }

    pub fn output(&self, command: &mut Command) -> Output {
        self.start(command).wait()
    }

    pub fn start(&self, command: &mut Command) -> Started {
        println!("$ {:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let append = |file: &NamedTempFile| File::options().append(true).open(file).unwrap();
        let child = command.stdout(append(&stdout)).stderr(append(&stderr)).process_group(0).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
        Started { child, stdout, stderr, deadline: Instant::now() + TIME_LIMIT }
    }
}

pub struct Output {
    pub pid: u32,
    /// The exit status, or minus the signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.status, 0, "the exit status");
        self
    }
}

/// Dropping it while the process runs kills the process's group.
pub struct Started {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    deadline: Instant,
}

fn text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

impl Started {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits until the process has written `words` to its stdout.
    pub fn wait_for(&mut self, words: &str) {
        self.poll(|started| {
            let ended = started.child.try_wait().unwrap().is_some();
            let said = text(&started.stdout).contains(words);
            assert!(said || !ended, "it ended without saying {words:?}:\n{}", text(&started.stderr));
            said.then_some(())
        })
    }

    pub fn wait(mut self) -> Output {
        let ending = self.poll(|started| started.child.try_wait().unwrap());
        let status = ending.code().unwrap_or_else(|| -ending.signal().unwrap());
        let (stdout, stderr) = (text(&self.stdout), text(&self.stderr));
        println!("{stdout:.4000}{stderr:.8000}[{ending}]");
        Output { pid: self.child.id(), status, stdout, stderr }
    }

    fn poll<T>(&mut self, mut ready: impl FnMut(&mut Self) -> Option<T>) -> T {
        loop {
            if let Some(value) = ready(self) {
                return value;
            }
            assert!(Instant::now() < self.deadline, "still running after {TIME_LIMIT:?}:\n{}", text(&self.stderr));
            thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
