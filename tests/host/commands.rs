//! `culeak report` and `culeak demo`, and a module for each of the other commands.

mod after_exit;
mod descendants;
mod diff;
mod elsewhere;
mod endings;
mod incomplete;
mod lib;
mod live;
mod ranks;
mod run;
mod secrets;
mod support;
mod trimming;
mod usage;

use std::path::Path;

use crate::harness::{MIB, Program, Report, Sandbox, assert_contains, file_and_line, toolkit};

#[test]
fn report_reads_a_record_again_as_text_and_as_json() {
    let run = Program::new("missing_free.c").env("CULEAK_REPORT", "none").run();
    let record = format!("records/{}", run.sandbox.list("records")[0]);
    let text = run.sandbox.culeak(&["report", &record]).success().stdout;
    assert_contains(&text, &file_and_line("missing_free.c", "@weights"));

    let report = Report::parse(&run.sandbox.culeak(&["report", "--format", "json", &record]).success().stdout);
    assert_eq!((report.schema, report.findings.iter().filter(|finding| finding.rule == "leak").count()), (1, 3));
    let process = report.only();
    assert_eq!((process.state.as_str(), process.site("device", "@weights").live()), ("exited", (1, 64 * MIB)));
}

#[test]
fn report_with_no_path_takes_the_latest_run() {
    let earlier = Program::new("tidy.cpp").run();
    let latest = Program::new("missing_free.c").run_after(&earlier);
    let json = latest.sandbox.culeak(&["report", "--format", "json"]).success().stdout;
    assert_eq!(Report::parse(&json).only().pid, latest.pid);
}

#[test]
fn a_flag_wins_over_its_variable() {
    let sandbox = Program::new("missing_free.c").run().sandbox;
    let mut command = sandbox.culeak_command();
    command.args(["report", "--format", "json", "--min-size", "1MiB", "records"]).env("CULEAK_MIN_SIZE", "1GB");
    assert_eq!(Report::parse(&sandbox.output(&mut command).success().stdout).only().findings_of("leak").len(), 2);
    assert_eq!(sandbox.culeak(&["report", "--error-exitcode", "9", "records"]).status, 9);
}

#[test]
fn a_bad_setting_stops_the_command_with_status_2() {
    let sandbox = Sandbox::new();
    let flagged = sandbox.culeak(&["report", "--min-size", "large"]);
    assert_eq!(flagged.status, 2);
    assert_contains(&flagged.stderr, "min-size");
    let misspelt = sandbox.output(sandbox.culeak_command().arg("demo").env("CULEAK_MINSIZE", "1"));
    assert_eq!((misspelt.status, sandbox.list("records").len()), (2, 0));
    assert_contains(&misspelt.stderr, "CULEAK_MINSIZE");
}

#[test]
fn demo_falls_back_on_the_simulated_driver_and_quotes_its_own_copy_of_the_source() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.culeak_command();
    command.arg("demo").env("CUDA_VISIBLE_DEVICES", "").env("CULEAK_JSON", "demo.json");
    let text = sandbox.output(&mut command).success().stderr;
    for part in
        ["simulated driver", "error[growth]", "CUDA context", "CHECK(cuMemAlloc(&scratch, SCRATCH_BYTES));", "1 error"]
    {
        assert_contains(&text, part);
    }
    let process = Report::parse(&sandbox.read("demo.json")).only();
    let leak = process.site("device", "cuMemAlloc(&scratch");
    assert_eq!(leak.live(), (60, 240 * MIB));
    assert!(Path::new(leak.stack[0].file.as_ref().unwrap()).starts_with(sandbox.path("cache")));
}

#[test]
fn demo_uses_a_driver_that_answers_and_passes_on_its_settings() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.culeak_command();
    let output = sandbox.output(command.args(["demo", "--error-exitcode", "5"]).env("LD_LIBRARY_PATH", toolkit()));
    assert_eq!(output.status, 5);
    assert_contains(&output.stderr, "real driver (Simulated H100)");
}
