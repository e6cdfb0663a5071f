//! A host program with its arguments and variables, and what became of a run.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::LazyLock;

use super::process::{Output, Sandbox, Started};
use super::{Process, Report, compile, toolkit};

/// The library that `culeak lib` gives.
pub fn shim() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.culeak_command();
        command.arg("lib").env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).env_remove("TMPDIR");
        sandbox.output(&mut command).success().stdout.trim_end().into()
    });
    &PATH
}

#[derive(Clone)]
pub struct Program {
    path: PathBuf,
    args: Vec<OsString>,
    /// `None` unsets the variable.
    vars: Vec<(String, Option<OsString>)>,
    files: Vec<(String, Vec<u8>)>,
    status: i32,
}

impl Program {
    /// Compiles a file of `tests/programs`.
    pub fn new(name: &str) -> Self {
        Self::with_flags(name, &[])
    }

    pub fn with_flags(name: &str, flags: &[&str]) -> Self {
        Self::at(compile(name, flags))
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), args: Vec::new(), vars: Vec::new(), files: Vec::new(), status: 0 }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.vars.push((name.into(), Some(value.as_ref().into())));
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.vars.push((name.into(), None));
        self
    }

    /// Puts a file in the folder where the program starts.
    pub fn file(mut self, name: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.into(), content.into()));
        self
    }

    /// The status that every run must end with, or minus the signal. 0 unless set.
    pub fn status(self, status: i32) -> Self {
        Self { status, ..self }
    }

    /// Runs under the library.
    #[track_caller]
    pub fn run(&self) -> Run {
        self.run_while(|_, _| {})
    }

    /// Runs under the library, and calls `meanwhile` once the program has started.
    #[track_caller]
    pub fn run_while(&self, meanwhile: impl FnOnce(&mut Started, &Sandbox)) -> Run {
        self.run_in(Rc::new(Sandbox::new()), Some(shim().as_ref()), meanwhile)
    }

    /// Runs under the library, in the folders of an earlier run.
    #[track_caller]
    pub fn run_after(&self, earlier: &Run) -> Run {
        self.run_in(earlier.sandbox.clone(), Some(shim().as_ref()), |_, _| {})
    }

    /// Runs without the library.
    #[track_caller]
    pub fn run_bare(&self) -> Run {
        self.run_in(Rc::new(Sandbox::new()), None, |_, _| {})
    }

    /// Runs without the library and then with it, and checks that it printed the same.
    #[track_caller]
    pub fn run_unchanged(&self) -> Run {
        let (bare, watched) = (self.run_bare(), self.run());
        assert_eq!(watched.stdout, bare.stdout, "the library changed the program's output");
        watched
    }

    /// Runs with any `LD_PRELOAD`.
    #[track_caller]
    pub fn run_in(
        &self,
        sandbox: Rc<Sandbox>,
        preload: Option<&OsStr>,
        meanwhile: impl FnOnce(&mut Started, &Sandbox),
    ) -> Run {
        for (name, content) in &self.files {
            std::fs::write(sandbox.path(name), content).unwrap();
        }
        let mut started = sandbox.start(&mut self.command(&sandbox, preload));
        meanwhile(&mut started, &sandbox);
        let Output { pid, status, stdout, stderr } = started.wait();
        assert_eq!(status, self.status, "the exit status");
        Run { pid, stdout, stderr, sandbox, process: OnceCell::new() }
    }

    fn command(&self, sandbox: &Sandbox, preload: Option<&OsStr>) -> Command {
        let mut command = sandbox.command(&self.path);
        command.envs(preload.map(|library| ("LD_PRELOAD", library)));
        command.args(&self.args).env("LD_LIBRARY_PATH", toolkit()).env("CULEAK_JSON", sandbox.path("json/%p.json"));
        for (name, value) in &self.vars {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

/// An ended run. It derefs to the first process's part of the JSON report that was written at exit.
pub struct Run {
    pub pid: u32,
    pub stdout: String,
    /// The text report goes here.
    pub stderr: String,
    pub sandbox: Rc<Sandbox>,
    process: OnceCell<Process>,
}

impl Run {
    /// The JSON report that the first process wrote at exit.
    #[track_caller]
    pub fn json(&self) -> String {
        self.sandbox.read(&format!("json/{}.json", self.pid))
    }

    /// What `culeak report` makes of the records of all the run's processes.
    #[track_caller]
    pub fn recorded(&self) -> Report {
        self.sandbox.recorded()
    }
}

impl Sandbox {
    #[track_caller]
    pub fn recorded(&self) -> Report {
        self.culeak(&["report", "--format", "json", "-o", "recorded.json", "records"]).success();
        Report::parse(&self.read("recorded.json"))
    }
}

impl Deref for Run {
    type Target = Process;

    fn deref(&self) -> &Process {
        self.process.get_or_init(|| Report::parse(&self.json()).only())
    }
}
