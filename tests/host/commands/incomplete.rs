//! A run whose evidence is lost does not pass, and a file that is no good gets an error in words.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use super::support::{complaints, json, run, service};
use crate::harness::{GIB, Program, Report, Sandbox, assert_contains, assert_lacks, compile};

/// Runs the script, in which `$0` is a program that leaks nothing, as a CI gate would.
#[track_caller]
fn gate(script: &str, program: &str) -> (i32, String, Report) {
    let sandbox = Sandbox::new();
    let mut command = run(&sandbox, &["--error-exitcode", "3", "sh", "-c", script, program]);
    let output = sandbox.output(command.env("LEAKING_RANKS", "none"));
    (output.status, output.stderr, json(&sandbox))
}

#[test]
fn a_run_passes_only_if_every_record_that_was_begun_is_whole() {
    let (status, text, report) = gate(r#""$0"; "$0""#, &service());
    assert_eq!((status, report.outcome.as_str()), (0, "clean"));
    assert_contains(&text, "No leaks found.");
    for (mishap, words) in [
        ("rm records/*", "1 of 2 records is missing"),
        ("rm -r records", "1 of 2 records is missing"),
        ("truncate -s 0 records/*", "the file is empty"),
        ("truncate -s 100 records/*", "cut or damaged"),
        ("truncate -s 4096 records/*", "cut or damaged"),
        ("dd if=/dev/zero of=$(echo records/*) bs=4096 seek=2 count=1 conv=notrunc", "cut or damaged"),
        (r#"(ulimit -f 1; "$0" > /dev/null 2>&1)"#, "1 of 3 records is missing"),
    ] {
        let (status, text, report) = gate(&format!(r#""$0"; {mishap}; "$0""#), &service());
        assert_eq!((status, report.outcome.as_str(), complaints(&report)), (3, "errors", vec!["incomplete_record"]));
        assert_contains(&text, words);
        assert_lacks(&text, "No leaks found");
    }
}

#[test]
fn losing_the_only_record_is_not_taken_for_a_run_without_cuda() {
    let (status, _, report) = gate(r#""$0"; rm -r records"#, &service());
    assert_eq!((status, complaints(&report)), (3, vec!["incomplete_record"]));
}

#[test]
fn a_disk_that_fills_during_a_run_fails_it() {
    let program = compile("hazards/failing_disk.c", &["-rdynamic"]);
    for failure in ["full", "full later", "no_descriptors later"] {
        let (status, _, report) = gate(&format!(r#""$0" {failure}"#), program.to_str().unwrap());
        assert_eq!((status, complaints(&report)[0]), (3, "incomplete_record"), "{failure}");
    }
}

#[test]
fn a_process_that_chose_another_folder_is_still_checked() {
    let (status, _, report) = gate(r#""$0"; CULEAK_DIR=elsewhere LEAKING_RANKS=0 RANK=0 "$0""#, &service());
    assert_eq!((status, report.processes.len(), complaints(&report)), (3, 2, vec!["growth"]));
}

#[test]
fn report_and_diff_do_not_pass_a_record_that_is_damaged_or_unreadable() {
    let program = Program::at(service()).env("LEAKING_RANKS", "none");
    for length in [0, 4096] {
        let first = program.run();
        let second = program.run_after(&first);
        let (sandbox, damaged) = (&second.sandbox, format!("records/{}.culeak", second.pid));
        File::options().write(true).open(sandbox.path(&damaged)).unwrap().set_len(length).unwrap();
        let whole = format!("records/{}.culeak", first.pid);
        for command in [&["report", "records"][..], &["report"], &["diff", &whole, "records"]] {
            let output =
                sandbox.culeak(&[command, &["--error-exitcode", "3", "--fail-on", "incomplete_record"]].concat());
            assert_eq!(output.status, 3, "{command:?}");
            assert_contains(&output.stdout, "error[incomplete_record]");
        }
        fs::write(sandbox.path("known"), "incomplete_record:*").unwrap();
        let suppressed = sandbox.culeak(&["report", "--suppressions", "known", "--exclude", "service", "records"]);
        assert_contains(&suppressed.stdout, "No errors, but part of the run could not be checked.");
    }
}

#[test]
fn report_waits_for_no_fifo_and_reads_no_padding() {
    let run = Program::new("missing_free.c").run();
    let (sandbox, record) = (&run.sandbox, format!("records/{}.culeak", run.pid));
    let shell = |script: &str| {
        sandbox.output(sandbox.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_culeak"), &record]))
    };
    let silent = shell(r#"mkfifo pipe; "$0" report pipe"#);
    assert_eq!(silent.status, 2);
    assert_contains(&silent.stderr, "nothing writes to it");
    for piped in [r#"cat "$1" > pipe & "$0" report pipe"#, r#"cat "$1" | "$0" report /dev/stdin"#] {
        assert_contains(&shell(piped).success().stdout, "error[leak]");
    }
    File::options().write(true).open(sandbox.path(&record)).unwrap().write_all_at(&[0], 5 * GIB).unwrap();
    assert_contains(&shell(r#"ulimit -v 400000; "$0" report "$1""#).success().stdout, "error[leak]");
}

#[test]
fn report_without_enough_memory_says_so() {
    let program = Program::new("hazards/scale.c").arg("100000").arg("100000");
    let run = program.without_env("CULEAK_JSON").env("CULEAK_REPORT", "none").run();
    let script = ["-c", r#"ulimit -v 100000; "$0" report records"#, env!("CARGO_BIN_EXE_culeak")];
    let output = run.sandbox.output(run.sandbox.command("sh").args(script));
    assert_eq!(output.status, 2);
    assert_contains(&output.stderr, "out of memory");
}
