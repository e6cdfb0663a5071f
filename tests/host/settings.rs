//! The variables that say where reports go and how the program ends, and what happens to a bad one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use rustix::fs::{FallocateFlags, fallocate};

use crate::harness::{MIB, Program, Report, Run, assert_contains, assert_lacks, file_and_line};

fn leaky() -> Program {
    Program::new("missing_free.c")
}

#[test]
fn the_text_report_goes_nowhere_or_to_a_file() {
    assert_eq!(leaky().env("CULEAK_REPORT", " None ").run().stderr, "");
    assert_contains(&leaky().env("CULEAK_REPORT", "STDERR").run().stderr, "error[leak]");
    let run = leaky().env("CULEAK_REPORT", "new/folder/leaks.txt").run();
    assert_eq!(run.stderr, "");
    assert_contains(&run.sandbox.read("new/folder/leaks.txt"), "error[leak]");
}

#[test]
fn an_empty_value_means_unset() {
    let run = leaky().env("CULEAK_REPORT", "").env("CULEAK_MIN_SIZE", "").env("CULEAK_JSON", "").run();
    assert_contains(&run.stderr, "3 errors");
    assert_lacks(&run.stderr, "CULEAK_MIN_SIZE");
    assert_eq!(run.sandbox.list("json"), [""; 0]);
}

#[test]
fn file_names_expand() {
    let program = leaky().env("CULEAK_JSON", "out/%p-%h-%r-%q{JOB}-100%%.json").env("JOB", "nightly");
    let run = program.env("RANK", "5").run();
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    assert_eq!(run.sandbox.list("out"), [format!("{}-{host}-5-nightly-100%.json", run.pid)]);
}

#[test]
fn a_report_replaces_an_older_file_and_spares_a_newer_one() {
    let program = leaky().env("CULEAK_JSON", "leaks.json").env("CULEAK_REPORT", "none");
    let first = program.run();
    let set_age = |time| File::open(first.sandbox.path("leaks.json")).unwrap().set_modified(time).unwrap();
    let pid_in = |name: &str| Report::parse(&first.sandbox.read(name)).only().pid;

    set_age(SystemTime::now() - Duration::from_secs(60));
    let second = program.run_after(&first);
    assert_eq!(pid_in("leaks.json"), second.pid);

    set_age(SystemTime::now() + Duration::from_secs(60));
    let third = program.run_after(&first);
    assert_eq!(pid_in("leaks.json"), second.pid);
    let beside = first.sandbox.list("").into_iter().find(|name| name.contains(&third.pid.to_string())).unwrap();
    assert!(beside.starts_with("leaks") && beside.ends_with(".json"), "{beside}");
    assert_eq!(pid_in(&beside), third.pid);
}

#[test]
fn a_process_keeps_one_record_in_the_chosen_folder() {
    let run = leaky().env("CULEAK_DIR", "kept/here").run();
    let records = run.sandbox.list("kept/here");
    assert!(records.len() == 1 && records[0].ends_with(".culeak"), "{records:?}");
}

#[test]
fn the_default_folder_is_private_and_under_tmpdir() {
    let run = leaky().without_env("CULEAK_DIR").run();
    let folder = format!("tmp/{}", run.sandbox.list("tmp")[0]);
    assert_eq!(fs::metadata(run.sandbox.path(&folder)).unwrap().mode() & 0o077, 0);
    assert_eq!(run.sandbox.list(&folder).iter().filter(|name| name.ends_with(".culeak")).count(), 1);
}

#[test]
fn the_default_folder_is_trimmed_by_removing_its_oldest_records() {
    let program = leaky().without_env("CULEAK_DIR");
    let oldest = program.run();
    let newer = program.run_after(&oldest);
    let folder = format!("tmp/{}", oldest.sandbox.list("tmp")[0]);
    let record_of = |run: &Run| {
        let names = run.sandbox.list(&folder).into_iter();
        names.map(|name| run.sandbox.path(&folder).join(name)).find(|path| {
            path.file_stem().unwrap().to_string_lossy().split(['-', '.']).any(|part| part == run.pid.to_string())
        })
    };
    for (run, hours_old) in [(&oldest, 2), (&newer, 1)] {
        let record = File::options().write(true).open(record_of(run).unwrap()).unwrap();
        fallocate(&record, FallocateFlags::empty(), 0, 140 * MIB).unwrap();
        record.set_modified(SystemTime::now() - Duration::from_hours(hours_old)).unwrap();
    }
    let latest = program.run_after(&oldest);
    assert_eq!([&oldest, &newer, &latest].map(|run| record_of(run).is_some()), [false, true, true]);
}

#[test]
fn top_limits_the_text_and_not_the_json() {
    let run = leaky().env("CULEAK_TOP", "1").run();
    assert_contains(&run.stderr, &file_and_line("missing_free.c", "@weights"));
    assert_lacks(&run.stderr, &file_and_line("missing_free.c", "@labels"));
    assert_eq!(run.findings_of("leak").len(), 3);
}

#[test]
fn the_error_exit_code_replaces_only_a_zero_and_keeps_buffered_output() {
    let strict = |program: Program| program.env("CULEAK_ERROR_EXITCODE", "42");
    assert_eq!(strict(leaky()).status(42).run().stdout, "done\n");
    strict(leaky()).arg("3").status(3).run();
    strict(Program::new("tidy.cpp")).run();
    strict(leaky()).env("CULEAK_MIN_SIZE", "1 GB").run();
}

#[test]
fn fail_on_takes_rules_and_severities() {
    let idle = Program::new("idle_context.c").env("CULEAK_ERROR_EXITCODE", "7");
    for (fail_on, status) in [("", 0), ("leak", 0), ("Warning", 7), ("note", 7), ("growth, idle_context", 7)] {
        idle.clone().env("CULEAK_FAIL_ON", fail_on).status(status).run();
    }
    leaky().env("CULEAK_ERROR_EXITCODE", "7").env("CULEAK_FAIL_ON", "warning").status(7).run();
}

#[test]
fn fail_on_unsure_fails_any_outcome_but_clean() {
    let strict = |program: Program| program.env("CULEAK_ERROR_EXITCODE", "7").env("CULEAK_FAIL_ON", " Unsure");
    strict(Program::new("tidy.cpp")).run();
    strict(leaky()).status(7).run();
    let idle = strict(Program::new("idle_context.c")).status(7).run();
    let report = |fail_on| idle.sandbox.culeak(&["report", "--error-exitcode", "7", "--fail-on", fail_on]).status;
    assert_eq!([report("unsure"), report("error")], [7, 0]);
}

#[test]
fn a_bad_setting_gets_one_line_and_the_program_carries_on() {
    let bad: [(&str, &[u8]); 12] = [
        ("CULEAK_MIN_SIZE", b"large"),
        ("CULEAK_MIN_SIZE", b"\xff\xfe"),
        ("CULEAK_KINDS", b"device,tensor"),
        ("CULEAK_DEVICES", b"first"),
        ("CULEAK_TOP", b"-1"),
        ("CULEAK_EXCLUDE", b"warmup.py,^"),
        ("CULEAK_DEPTH", b"deep"),
        ("CULEAK_ERROR_EXITCODE", b"256"),
        ("CULEAK_FAIL_ON", b"leek"),
        ("CULEAK_RESET_AT_EXIT", b"perhaps"),
        ("CULEAK_SUPPRESSIONS", b"no-such-file"),
        ("CULEAK_MINSIZE", b"1k"),
    ];
    for (name, value) in bad {
        let run = leaky().env("CULEAK_REPORT", "none").env(name, OsStr::from_bytes(value)).run();
        assert_eq!((run.stdout.as_str(), run.stderr.lines().count()), ("done\n", 1), "{name}");
        assert_contains(&run.stderr, name);
        assert_eq!(run.findings_of("leak").len(), 3, "{name}");
    }
}
