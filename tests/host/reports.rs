//! The text and JSON that the library writes at exit.

use serde_json::Value;

use crate::harness::{CONTEXT_BYTES, KIB, MIB, Program, assert_contains, assert_lacks, file_and_line};

#[test]
fn the_text_leads_with_the_largest_leak_at_the_users_own_line() {
    let run = Program::new("missing_free.c").run();
    let text = &run.stderr;
    assert_eq!(run.stdout, "done\n");
    assert!(text.starts_with("culeak: "));
    assert_contains(text.lines().next().unwrap(), &format!("(pid {}) exited with status 0", run.pid));
    for part in ["error[leak]", "MUST(cuMemAlloc_v2(&weights, 64 * MiB));", "load_model", "64 MiB", "help:", "3 errors"]
    {
        assert_contains(text, part);
    }
    let position = |place| text.find(&file_and_line("missing_free.c", place)).unwrap_or_else(|| panic!("no {place}"));
    assert!(position("@weights") < position("@load_model"));
    assert!(position("@weights") < position("@staging") && position("@staging") < position("@labels"));
    assert_lacks(text, "\x1b");
}

#[test]
fn a_clean_run_takes_a_few_lines() {
    let run = Program::new("tidy.cpp").run();
    assert_eq!(run.findings.len(), 0);
    let plans = run.site("fft_plan", "@plan");
    assert_eq!((plans.total_count, plans.live_count, plans.verdict.as_str()), (20, 0, "freed"));
    assert!(run.stderr.lines().count() <= 8);
    assert_lacks(&run.stderr, "error[");
}

#[test]
fn the_json_describes_the_process_and_its_devices() {
    let run = Program::new("missing_free.c").arg("3").status(3).run();
    assert_eq!((run.pid, run.state.as_str(), run.exit_status), ((*run).pid, "exited", Some(3)));
    assert!(run.command[0].ends_with("missing_free") && run.command[1..] == ["3"], "{:?}", run.command);
    let device = run.device(0);
    assert_eq!(device.name.as_deref(), Some("Simulated H100"));
    assert_eq!(device.uuid.as_deref(), Some("GPU-73696d75-6c61-7465-6420-475055202000"));
    assert_eq!(device.tracked_bytes, CONTEXT_BYTES + 64 * MIB + 4 * KIB);
    let verdicts = ["@weights", "@input"].map(|place| run.site("device", place).verdict.as_str());
    assert_eq!(verdicts, ["steady", "freed"]);
}

#[test]
fn the_json_has_every_promised_field() {
    let json: Value = serde_json::from_str(&Program::new("missing_free.c").run().json()).unwrap();
    assert_eq!(json["schema"], 1);
    for (pointer, fields) in [
        (
            "/processes/0",
            "pid host rank command state exit_status started_at seconds host_bytes devices sites findings",
        ),
        ("/processes/0/devices/0", "device name uuid tracked_bytes driver_bytes unexplained_bytes"),
        ("/processes/0/sites/0", "id key kind role api device verdict live_count live_bytes total_count total_bytes"),
        ("/processes/0/sites/0", "peak_bytes history holder stack"),
        ("/processes/0/sites/0/history/0", "seconds live_bytes"),
        ("/processes/0/sites/0/stack/0", "language function file line module"),
        ("/processes/0/findings/0", "rule severity message advice sites data"),
        ("/findings/0", "rule severity message advice sites data processes"),
    ] {
        for field in fields.split(' ') {
            assert!(json.pointer(&format!("{pointer}/{field}")).is_some(), "no {field} in {pointer}");
        }
    }
    assert_eq!(
        (&json["findings"][0]["sites"], &json["findings"][0]["processes"][0]),
        (&Value::Array(vec![]), &0.into())
    );
}

#[test]
fn a_sites_key_is_its_own_and_the_same_in_every_run() {
    let [first, second] = [(); 2].map(|()| Program::new("missing_free.c").run());
    assert_eq!(first.site("device", "@weights").key, second.site("device", "@weights").key);
    assert_ne!(first.site("device", "@weights").key, first.site("device", "@labels").key);
}

#[test]
fn a_program_that_never_uses_cuda_leaves_no_trace() {
    let run = Program::with_flags("torch_notices.c", &["-lc10"]).run_unchanged();
    assert_eq!(run.stderr, "");
    assert_eq!((run.sandbox.list(""), run.sandbox.list("tmp")), (vec!["home".into(), "tmp".into()], vec![]));
}
