//! `culeak run` notices the processes that leave no record, and blames no others.

use std::io::{self, PipeWriter};
use std::process::Command;

use super::support::{causes, complaints, eventually, json, run, service};
use crate::harness::{MIB, Report, Sandbox, assert_contains, compile_as, toolkit};

/// For the scripts, in which `$0` is a program that leaks nothing.
const FUNCTIONS: &str = r#"
    export LD_LIBRARY_PATH="$1"
    mkfifo input; exec 3<> input
    served() { until grep -qs served said; do sleep 0.01; done; pid=$(sed 's/.* //' said); }
    asked() { rm -f asked; until [ "$(cat asked 2> /dev/null | wc -l)" -ge 2 ]; do sleep 0.01; done; }
    listed() { echo GPU-0 2400 2400 0 "$1" > gpu; asked; }
    ended() { exec 3>&-; wait; }
"#;

/// As a CI gate would run it, with an NVML that starts only once there is a file `gpu`.
fn gate(sandbox: &Sandbox, script: &str) -> Command {
    let nvml = compile_as("commands/nvml.c", "libnvidia-ml.so.1", &["-shared"]);
    std::fs::write(sandbox.path("script"), format!("{FUNCTIONS}{script}")).unwrap();
    let arguments = ["--error-exitcode", "3", "sh", "-c", ". ./script", &service(), toolkit().to_str().unwrap()];
    let mut command = run(sandbox, &arguments);
    command.env("LD_LIBRARY_PATH", nvml.parent().unwrap()).env("LEAKING_RANKS", "none");
    command
}

/// Runs one process that is watched, and another that `launcher` starts and that lives until `meanwhile` is done.
fn beside_a_watched_one(launcher: &str, meanwhile: &str) -> (Sandbox, i32, String) {
    let sandbox = Sandbox::new();
    let script = format!(r#""$0"; {launcher} "$0" wait < input 3>&- > said & served; {meanwhile}; ended"#);
    let output = sandbox.output(&mut gate(&sandbox, &script));
    (sandbox, output.status, output.stderr)
}

const CLEARED: &str = r#"env -i LD_LIBRARY_PATH="$1""#;

#[test]
fn a_descendant_that_used_the_gpu_without_the_library_is_an_error_now_and_later() {
    let orphaned = format!("{CLEARED} setsid --fork");
    for launcher in [CLEARED, "env LD_PRELOAD=libm.so.6", &orphaned] {
        let (sandbox, status, text) = beside_a_watched_one(launcher, "listed $pid");
        for report in [json(&sandbox), sandbox.recorded()] {
            assert_eq!((causes(&report), report.processes.len()), (vec![("error", "unwatched")], 1), "{launcher}");
            assert_eq!(report.findings[0].number("bytes"), 2400 * MIB);
        }
        assert_eq!(status, 3);
        assert_contains(&text, "service wait (pid");
    }
}

#[test]
fn one_that_is_only_known_to_have_loaded_the_driver_is_unsure() {
    let (without_nvml, with_the_hosts_pids) = ("asked", "listed 5000001");
    for meanwhile in [without_nvml, with_the_hosts_pids] {
        let (sandbox, status, _) = beside_a_watched_one(CLEARED, meanwhile);
        let report = json(&sandbox);
        assert_eq!((status, report.outcome.as_str(), causes(&report)), (0, "unsure", vec![("warning", "unwatched")]));
        assert_eq!(sandbox.culeak(&["report", "--error-exitcode", "3", "--fail-on", "unsure"]).status, 3);
    }
}

#[test]
fn a_process_with_a_record_is_noticed_when_it_goes_on_without_the_library() {
    let sandbox = Sandbox::new();
    let first = crate::harness::compile("commands/ending.c", &[]);
    let launcher = format!("TIDY=1 {} exec {CLEARED}", first.display());
    let script = format!(r#"{launcher} "$0" wait < input 3>&- > said & served; listed $pid; ended"#);
    sandbox.output(&mut gate(&sandbox, &script));
    assert_eq!(causes(&json(&sandbox)), [("error", "unwatched")]);
}

#[test]
fn one_that_kept_the_library_and_lost_the_variables_is_still_checked() {
    // NVML is asked on account of a third process, which shows that the second has been looked at too.
    let launcher = format!(r#"{CLEARED} LD_PRELOAD="$LD_PRELOAD" TMPDIR="$TMPDIR""#);
    let third = format!(r#"{CLEARED} "$0" wait < input 3>&- > /dev/null & asked"#);
    let (sandbox, status, _) = beside_a_watched_one(&launcher, &third);
    let report = json(&sandbox);
    assert_eq!((status, report.processes.len(), complaints(&report)), (3, 2, vec!["growth", "incomplete_record"]));
}

#[test]
fn a_process_of_another_job_is_not_blamed() {
    let sandbox = Sandbox::new();
    let script = r#""$0"; echo begun; served; echo GPU-0 9 9 0 $pid > gpu"#;
    let script = format!(r#"{script}; {CLEARED} "$0" wait < input 3>&- > /dev/null & echo $! > ours; asked; ended"#);
    let mut started = sandbox.start(&mut gate(&sandbox, &script));
    started.wait_for("begun");
    let (reader, _keeps_it_alive) = io::pipe().unwrap();
    let mut other = sandbox.command("sh");
    other.args(["-c", r#"exec "$0" wait > said"#, &service()]).env("LD_LIBRARY_PATH", toolkit()).stdin(reader);
    let _other = sandbox.start(&mut other);
    started.wait().success();
    let report = json(&sandbox);
    assert_eq!(causes(&report), [("warning", "unwatched")]);
    assert_eq!(report.findings[0].data["pids"].to_string(), format!("[{}]", sandbox.read("ours").trim()));
}

/// The script can start a daemon that reads descriptor 4, which stays open for as long as the writer does.
fn with_a_daemon(script: &str) -> (Sandbox, i32, Report, PipeWriter) {
    let sandbox = Sandbox::new();
    let (reader, writer) = io::pipe().unwrap();
    let status = sandbox.output(gate(&sandbox, &format!(r#"exec 4<&0; "$0"; {script}"#)).stdin(reader)).status;
    let report = json(&sandbox);
    (sandbox, status, report, writer)
}

#[test]
fn children_that_never_load_the_driver_are_no_fault() {
    let (_, status, report, _writer) = with_a_daemon("env -i sh -c 'sleep 0.1; ls'; setsid --fork cat <&4");
    assert_eq!((status, report.outcome.as_str()), (0, "clean"));
}

#[test]
fn a_daemon_on_the_gpu_is_an_error_until_it_has_ended() {
    let (sandbox, status, report, writer) = with_a_daemon(r#"setsid --fork "$0" wait <&4 > said; served"#);
    assert_eq!((status, causes(&report)), (3, vec![("error", "outlived")]));
    assert_eq!(causes(&sandbox.recorded()), [("error", "outlived")]);
    drop(writer);
    eventually(|| sandbox.recorded().outcome == "clean");
}

#[test]
fn a_daemon_that_may_yet_use_the_gpu_is_unsure() {
    let (sandbox, status, report, _writer) =
        with_a_daemon("env -i setsid --fork sh -c 'read line && exec \"$line\"' <&4");
    assert_eq!((status, report.outcome.as_str(), causes(&report)), (0, "unsure", vec![("warning", "outlived")]));
    assert_eq!(sandbox.recorded().outcome, "unsure");
}

#[test]
fn a_later_report_knows_of_a_record_that_was_removed() {
    let sandbox = Sandbox::new();
    sandbox.output(&mut gate(&sandbox, r#""$0"; rm records/*; "$0""#));
    assert_eq!(causes(&sandbox.recorded()), [("error", "missing")]);
}
