//! `culeak report`, `culeak lib` and `culeak demo`, and a module for each of the other commands.

mod after_exit;
mod diff;
mod live;
mod ranks;
mod run;
mod support;
mod usage;

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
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
fn lib_unpacks_one_private_file_however_many_ask_at_once() {
    let sandbox = Sandbox::new();
    let askers: Vec<_> = (0..8).map(|_| sandbox.start(sandbox.culeak_command().arg("lib"))).collect();
    let answers: Vec<_> = askers.into_iter().map(|asker| asker.wait().success().stdout).collect();
    assert!(answers.iter().all(|answer| *answer == answers[0]));

    let path = Path::new(answers[0].trim_end());
    assert!(path.is_absolute() && path.ends_with("libshim.so"));
    assert!(fs::read(path).unwrap() == fs::read(env!("BUILT_SHIM")).unwrap());
    let folder = path.parent().unwrap();
    assert_eq!((folder.metadata().unwrap().mode() & 0o077, folder.read_dir().unwrap().count()), (0, 1));

    let inode = path.metadata().unwrap().ino();
    sandbox.culeak(&["lib"]).success();
    assert_eq!(path.metadata().unwrap().ino(), inode);
}

#[test]
fn lib_avoids_a_cache_that_cannot_be_preloaded_from_or_that_others_can_write() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("open/culeak")).unwrap();
    fs::set_permissions(sandbox.path("open/culeak"), Permissions::from_mode(0o777)).unwrap();
    fs::write(sandbox.path("file"), "").unwrap();
    for cache in ["my cache", "a:b", "open", "file"] {
        let output = sandbox.output(sandbox.culeak_command().arg("lib").env("XDG_CACHE_HOME", sandbox.path(cache)));
        assert!(Path::new(output.success().stdout.trim_end()).starts_with(sandbox.path("tmp")), "{cache}");
    }
}

#[test]
fn lib_says_what_to_set_when_no_folder_will_do() {
    let sandbox = Sandbox::new();
    let spaced = ["XDG_CACHE_HOME", "TMPDIR"].map(|name| (name, sandbox.path("my files")));
    let output = sandbox.output(sandbox.culeak_command().arg("lib").envs(spaced));
    assert!(output.status != 0 && output.stdout.is_empty());
    assert_contains(&output.stderr, "set XDG_CACHE_HOME");
    assert_contains(&output.stderr, "a space or a colon");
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
