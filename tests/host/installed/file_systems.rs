//! Records on file systems that stall or fill up, mounted in a namespace of the test's own.
//!
//! `tests/programs/commands/file_systems.sh` stages each scene.

use crate::harness::{Report, Sandbox, assert_contains, compile, source, toolkit};

fn stage(scene: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("unshare");
    command.args(["--mount", "bash"]).arg(source("commands/file_systems.sh")).arg(scene);
    command.env("CULEAK_DIR", sandbox.path("mounted/records")).env("LD_LIBRARY_PATH", toolkit());
    command.arg(env!("CARGO_BIN_EXE_culeak")).arg(compile("commands/busy.c", &[]));
    let stderr = sandbox.output(&mut command).success().stderr;
    (sandbox, stderr)
}

/// The report has every round that the program had finished, and so cannot be from an older copy.
#[track_caller]
fn assert_current(sandbox: &Sandbox, report: &str, state: &str) {
    let rounds: u64 = sandbox.read(&format!("{report}.rounds")).trim().parse().unwrap();
    let process = Report::parse(&sandbox.read(&format!("{report}.json"))).only();
    assert_eq!(process.state, state);
    assert!(process.site("device", "@kept").live_count >= rounds && rounds > 0);
}

#[test]
#[ignore = "needs root, FUSE and bindfs"]
fn a_stalled_server_does_not_stall_the_program() {
    let (sandbox, _) = stage("stalled");
    assert_current(&sandbox, "running", "running");
    assert_current(&sandbox, "exited", "exited");
    assert_eq!(sandbox.read("originals"), "");
}

#[test]
#[ignore = "needs root, FUSE and bindfs"]
fn a_killed_job_is_read_whole_on_its_host_and_as_a_copy_elsewhere() {
    let (sandbox, _) = stage("killed");
    assert_current(&sandbox, "killed", "killed");
    assert_contains(&sandbox.read("elsewhere.txt"), "the record is a copy");
}

#[test]
#[ignore = "needs root, FUSE and bindfs"]
fn run_makes_the_last_copy_for_a_killed_process() {
    let (sandbox, _) = stage("killed_under_run");
    assert_current(&sandbox, "killed", "killed");
    assert_eq!(sandbox.read("originals"), "");
}

#[test]
#[ignore = "needs root, FUSE and bindfs"]
fn run_misses_the_record_of_a_process_on_another_host() {
    let (_, stderr) = stage("removed_afar");
    assert_contains(&stderr, "1 of 2 records is missing");
}

#[test]
#[ignore = "needs root, a loop device and btrfs"]
fn a_full_copy_on_write_disk_does_not_kill_the_program() {
    let (sandbox, stderr) = stage("full");
    assert_current(&sandbox, "exited", "exited");
    assert_contains(&stderr, "No space left");
}
