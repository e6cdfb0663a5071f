//! `memory_after_exit`.

use std::{fs, io};

use culeak_record::{Process, State, Writer};

use super::support::{complaints, json, run, service};
use crate::harness::{MIB, Report, Sandbox, assert_contains, compile_as, toolkit};

/// What the service holds at its end: its context and its replies.
const HELD: u64 = 618;

#[test]
fn workers_that_outlive_the_command_are_named() {
    let waiting = r#"exec 3<&0; "$0" wait <&3 > said & until grep -q served said; do sleep 0.01; done"#;
    for (args, words, rules) in [
        (&["sh", "-c", waiting, &service()][..], "service wait (pid", ["incomplete_record", "growth"]),
        (&[&service(), "forks"], "was forked", ["growth", "incomplete_record"]),
    ] {
        let sandbox = Sandbox::new();
        let (reader, _keeps_them_alive) = io::pipe().unwrap();
        let output = sandbox.output(run(&sandbox, args).stdin(reader)).success();
        assert_contains(&output.stderr, "1 process outlived the command and still holds");
        assert_contains(&output.stderr, words);
        assert_eq!(complaints(&json(&sandbox)), [rules[0], rules[1], "memory_after_exit"]);
    }
}

#[test]
fn device_memory_that_stays_used_is_found_unless_it_is_another_programs() {
    let sandbox = Sandbox::new();
    sandbox.output(&mut run(&sandbox, &[&service()])).success();
    let uuid = json(&sandbox).only().devices.remove(0).uuid.unwrap();
    let nvml = compile_as("commands/nvml.c", "libnvidia-ml.so.1", &["-shared"]);
    let lost_with = |used: u64, listed: u64| {
        fs::write(sandbox.path("gpu"), format!("{uuid} 3 0")).unwrap();
        let script = format!(r#"LD_LIBRARY_PATH="$1" "$0"; echo {uuid} {} {listed} > gpu"#, used + 3);
        let mut command = run(&sandbox, &["sh", "-c", &script, &service(), toolkit().to_str().unwrap()]);
        sandbox.output(command.env("LD_LIBRARY_PATH", nvml.parent().unwrap())).success();
        let findings = json(&sandbox).findings;
        findings.iter().find(|finding| finding.rule == "memory_after_exit").map(|finding| finding.number("bytes"))
    };
    assert_eq!(lost_with(HELD, 0), Some(HELD * MIB));
    assert_eq!(lost_with(HELD + 9000, 9000), Some(HELD * MIB));
    assert_eq!([lost_with(0, 0), lost_with(HELD, HELD), lost_with(9000, 0)], [None; 3]);
}

#[test]
fn a_job_that_is_starting_on_the_gpu_is_no_loss() {
    let sandbox = Sandbox::new();
    sandbox.output(&mut run(&sandbox, &[&service()])).success();
    let uuid = json(&sandbox).only().devices.remove(0).uuid.unwrap();
    let nvml = compile_as("commands/nvml.c", "libnvidia-ml.so.1", &["-shared"]);
    let complaints_with = |unlisted_at_our_end: u64, used: &str| {
        fs::write(sandbox.path("gpu"), format!("{uuid} 0 0")).unwrap();
        let script = format!(r#"LD_LIBRARY_PATH="$1" "$0"; echo {uuid} {used} > gpu"#);
        let mut command = run(&sandbox, &["sh", "-c", &script, &service(), toolkit().to_str().unwrap()]);
        command.env("LD_LIBRARY_PATH", nvml.parent().unwrap());
        sandbox.output(command.env("SIMCUDA_UNLISTED_BYTES", (unlisted_at_our_end * MIB).to_string())).success();
        complaints(&json(&sandbox)).len()
    };
    assert_eq!(complaints_with(0, &format!("{HELD} 0")), 2);
    assert_eq!(complaints_with(HELD, &format!("{HELD} 0")), 1, "it had no owner before our process ended");
    assert_eq!(complaints_with(0, &format!("{} 0 2", HELD - 5)), 1, "it was still being taken afterwards");
}

/// The bytes found lost in records of processes that ran for `seconds`, one starting each second.
fn lost_across(hosts: &[&str], seconds: f64, unaccounted_mib: &[u64]) -> Option<u64> {
    let sandbox = Sandbox::new();
    for ((&level, number), host) in unaccounted_mib.iter().zip(1..).zip(hosts.iter().cycle()) {
        let (started_at, unaccounted_host_bytes) = (u64::from(number) * 1_000_000_000, Some(level * MIB));
        let process =
            Process { pid: number, host: host.to_string(), started_at, unaccounted_host_bytes, ..Process::default() };
        Writer::create(Ok(&sandbox.path("tmp")), &process).unwrap().header().finish(State::Exited(0), seconds);
    }
    let report = Report::parse(&sandbox.culeak(&["report", "--format", "json", "tmp"]).success().stdout);
    report.findings.first().map(|finding| finding.number("bytes"))
}

#[test]
fn a_host_that_loses_memory_with_each_process_is_found_in_a_folder() {
    let steady = [500, 531, 559, 590, 622, 650];
    assert_eq!(lost_across(&["a"], 0.5, &steady), Some(150 * MIB));
    let side_by_side: Vec<u64> = (0..100).map(|job| 500 + 30 * job + job * 37 % 90).collect();
    assert!(lost_across(&["a"], 3.5, &side_by_side).is_some_and(|lost| lost > 2800 * MIB));

    assert_eq!(lost_across(&["a"], 60.0, &steady), None, "none had ended");
    assert_eq!(lost_across(&["a", "b", "c"], 0.5, &steady), None, "the hosts differ");
    assert_eq!(lost_across(&["a"], 0.5, &[500, 500, 501, 2500, 2500, 2501]), None, "another program started");
    assert_eq!(lost_across(&["a"], 0.5, &[500, 900, 450, 800, 520, 950]), None, "others come and go");
}

#[test]
fn successive_processes_that_lose_nothing_raise_no_alarm() {
    let sandbox = Sandbox::new();
    let script = r#"for job in 1 2 3 4 5 6 7 8; do "$0"; head -c 40M /dev/zero >> cached; done"#;
    sandbox.output(run(&sandbox, &["sh", "-c", script, &service()]).env("LEAKING_RANKS", "none")).success();
    assert_eq!((json(&sandbox).processes.len(), complaints(&json(&sandbox))), (8, vec![]));
    let record = sandbox.path("records").join(&sandbox.list("records")[0]);
    assert!(culeak_record::peek(&record).unwrap().0.unaccounted_host_bytes.is_some());
}
