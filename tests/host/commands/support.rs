//! What the tests of the commands share.

use std::io::{self, PipeWriter, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::harness::{Report, Sandbox, Started, compile, file_and_line, shim, toolkit};

const SERVICE: &str = "commands/service.c";

pub fn service() -> String {
    compile(SERVICE, &[]).into_os_string().into_string().unwrap()
}

pub fn line_of(place: &str) -> String {
    file_and_line(SERVICE, place)
}

/// `culeak run`, with the JSON report in `run.json`.
pub fn run(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.culeak_command();
    command.args(["run", "--json", "run.json"]).args(args).env("LD_LIBRARY_PATH", toolkit());
    command
}

pub fn json(sandbox: &Sandbox) -> Report {
    Report::parse(&sandbox.read("run.json"))
}

/// The rules of the run's errors and warnings.
pub fn complaints(report: &Report) -> Vec<&str> {
    report.findings.iter().filter(|finding| finding.severity != "note").map(|finding| finding.rule.as_str()).collect()
}

/// The severity and the cause of each `incomplete_record`.
pub fn causes(report: &Report) -> Vec<(&str, &str)> {
    let findings = report.findings.iter().filter(|finding| finding.rule == "incomplete_record");
    findings.map(|finding| (finding.severity.as_str(), finding.data["cause"].as_str().unwrap())).collect()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The service under the library, waiting. It has kept 100 MiB for each round that it has served.
pub struct Server {
    started: Started,
    input: PipeWriter,
    rounds: u32,
    pub pid: String,
}

impl Server {
    pub fn start(sandbox: &Sandbox) -> Self {
        let (reader, input) = io::pipe().unwrap();
        let mut command = sandbox.command(service());
        command.env("LD_PRELOAD", shim());
        let mut started = sandbox.start(command.arg("wait").env("LD_LIBRARY_PATH", toolkit()).stdin(reader));
        started.wait_for("served 1 ");
        Self { pid: started.pid().to_string(), started, input, rounds: 1 }
    }

    pub fn serve(&mut self) {
        self.input.write_all(b".").unwrap();
        self.rounds += 1;
        self.started.wait_for(&format!("served {} ", self.rounds));
    }

    pub fn stop(self) {
        drop(self.input);
        self.started.wait().success();
    }
}
