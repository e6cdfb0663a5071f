//! `culeak run`: what it passes on, and what it reports.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process_group};

use super::support::{complaints, json, line_of, run, service};
use crate::harness::{MIB, Program, Report, Sandbox, assert_contains, assert_lacks, compile, shim};

#[test]
fn arguments_input_output_and_status_pass_through() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("input"), "in\n").unwrap();
    let script = r#"cat; echo "$1|$2"; echo err >&2; "$0" > /dev/null; exit 7"#;
    let mut command = run(&sandbox, &["--error-exitcode", "3", "sh", "-c", script, &service(), "a b", "--top"]);
    let output = sandbox.output(command.stdin(File::open(sandbox.path("input")).unwrap()));
    assert_eq!((output.status, output.stdout.as_str()), (7, "in\na b|--top\n"));
    assert!(output.stderr.starts_with("err\nculeak: sh -c"));
    assert_contains(&output.stderr, &line_of("@reply"));
}

#[test]
fn the_processes_print_nothing_and_keep_their_statuses() {
    let sandbox = Sandbox::new();
    let mut command = run(&sandbox, &["--", "sh", "-c", r#""$0" && "$0" && echo fine && ls"#, &service()]);
    let output = sandbox.output(command.env("CULEAK_ERROR_EXITCODE", "3").env("CULEAK_JSON", "own.json"));
    assert_eq!((output.status, output.stderr.matches("error[growth]").count()), (3, 1));
    assert_contains(&output.stdout, "fine");
    assert_lacks(&output.stdout, ".json");
    assert_contains(&output.stderr, "in all 2 processes");
}

#[test]
fn the_library_is_preloaded_once_and_first_but_for_a_sanitizer() {
    let sandbox = Sandbox::new();
    let preloaded = |before: &str| {
        let mut command = run(&sandbox, &["printenv", "LD_PRELOAD"]);
        sandbox.output(command.env("LD_PRELOAD", before)).success().stdout.trim_end().to_owned()
    };
    let (ours, listed) = (preloaded(""), shim().to_str().unwrap());
    assert!(ours.starts_with('/') && ours.ends_with("/libshim.so"), "{ours}");
    assert_eq!(preloaded("libm.so.6 libdl.so.2"), format!("{ours}:libm.so.6:libdl.so.2"));
    assert_eq!(preloaded(&format!("libm.so.6::{listed}:{ours}")), format!("{listed}:libm.so.6"));
    // The loader passes over those that are not there.
    for sanitizer in ["/absent/libasan.so.8", "/absent/libclang_rt.tsan-x86_64.so"] {
        assert_eq!(preloaded(&format!("{sanitizer}:libm.so.6")), format!("{sanitizer}:{ours}:libm.so.6"));
    }
}

#[test]
fn a_killed_child_is_reported_with_its_signal_now_and_later() {
    let sandbox = Sandbox::new();
    let output = sandbox.output(&mut run(&sandbox, &[&service(), "killed"]));
    assert_eq!(output.status, -9);
    assert_contains(&output.stderr, "was killed by signal 9");
    let process = json(&sandbox).only();
    assert_eq!((process.state.as_str(), process.site("device", "@reply").live()), ("killed", (100, 100 * MIB)));
    assert_contains(&sandbox.culeak(&["report"]).success().stdout, "was killed by signal 9");
}

#[test]
fn a_signal_arrives_once_whether_sent_to_the_command_or_to_its_group() {
    for to_group in [false, true] {
        let sandbox = Sandbox::new();
        let mut started = sandbox.start(&mut run(&sandbox, &[&service(), "signals"]));
        started.wait_for("served");
        for (signal, count) in [Signal::INT, Signal::TERM].into_iter().zip(1..) {
            match Pid::from_raw(started.pid() as i32).filter(|_| to_group) {
                Some(group) => kill_process_group(group, signal).unwrap(),
                None => started.signal(signal),
            }
            started.wait_for(&"signal\n".repeat(count));
        }
        // Of those pending, the lowest number is taken first, so this one follows the others.
        started.signal(Signal::WINCH);
        assert_eq!(started.wait().status, 2, "the signals that it counted");
    }
}

#[test]
fn older_records_in_the_folder_are_no_part_of_the_run() {
    let sandbox = Program::new("missing_free.c").run().sandbox;
    sandbox.output(&mut run(&sandbox, &["sh", "-c", r#""$0"; cd /; "$0""#, &service()])).success();
    let report = json(&sandbox);
    assert_eq!((report.processes.len(), complaints(&report), sandbox.list("records").len()), (2, vec!["growth"], 3));
    assert_eq!(Report::parse(&sandbox.culeak(&["report", "--format", "json"]).stdout).processes.len(), 2);
}

#[test]
fn a_run_within_a_run_is_in_both_reports() {
    let sandbox = Sandbox::new();
    let output = sandbox.output(&mut run(&sandbox, &[env!("CARGO_BIN_EXE_culeak"), "run", &service()])).success();
    assert_eq!(output.stderr.matches("error[growth]").count(), 2);
    assert_eq!(json(&sandbox).only().site("device", "@reply").live(), (100, 100 * MIB));
}

#[test]
fn a_run_without_cuda_fails_a_gate_unless_that_is_suppressed() {
    let sandbox = Sandbox::new();
    let output = sandbox.output(&mut run(&sandbox, &["--error-exitcode", "3", "true"]));
    assert_eq!((output.status, complaints(&json(&sandbox))), (3, vec!["nothing_recorded"]));
    fs::write(sandbox.path("known"), "nothing_recorded:*").unwrap();
    let output = sandbox.output(&mut run(&sandbox, &["--error-exitcode", "3", "--suppressions", "known", "true"]));
    assert_contains(&output.success().stderr, "Nothing was checked");
}

#[test]
fn nothing_runs_after_a_bad_flag_variable_or_folder() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("file"), "").unwrap();
    let cases = [
        ("--kinds=gpu", "CULEAK_TOP", "kinds"),
        ("--top=1", "CULEAK_TPO", "CULEAK_TPO"),
        ("--dir=file/x", "A", "--dir"),
    ];
    for (flag, variable, named) in cases {
        let output = sandbox.output(run(&sandbox, &[flag, "echo", "ran"]).env(variable, "1"));
        assert_eq!((output.status, output.stdout.as_str()), (2, ""));
        assert_contains(&output.stderr, named);
    }
    assert_eq!(["absent", "./file"].map(|name| sandbox.output(&mut run(&sandbox, &[name])).status), [127, 126]);
}

#[test]
fn a_program_that_cannot_be_watched_is_named_with_the_reason() {
    let sandbox = Sandbox::new();
    let install = |name: &str, content: &[u8]| {
        fs::write(sandbox.path(name), content).unwrap();
        fs::set_permissions(sandbox.path(name), Permissions::from_mode(0o755)).unwrap();
    };
    let built = |flags: &[&str]| fs::read(compile("commands/idle.c", flags)).unwrap();
    install("static", &built(&["-Wl,--no-dynamic-linker"]));
    install("musl", &built(&["-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1"]));
    let mut foreign = built(&[]);
    foreign[18] = 22; // The machine: s390.
    install("foreign", &foreign);
    install("script", b"#! /usr/bin/env ./static\n");
    for (name, words) in [
        ("./static", "./static cannot be watched: it is linked statically"),
        ("./musl", "another libc"),
        ("./foreign", "another processor"),
        ("./script", "./static, the interpreter of ./script, cannot be watched"),
    ] {
        assert_contains(&sandbox.output(&mut run(&sandbox, &[name])).stderr, words);
    }
    assert_lacks(&sandbox.output(&mut run(&sandbox, &["true"])).stderr, "cannot be watched");
}
