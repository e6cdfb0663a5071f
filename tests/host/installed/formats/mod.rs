//! Each format, handed to the program or schema that it is for.
//!
//! These need `go`, `node` and `chromium` on the path, `npm ci` in the checkout, and:
//!
//! | Variable | Meaning |
//! |---|---|
//! | `TEST_PROMTOOL` | Prometheus's `promtool` |
//! | `TEST_FLAMEGRAPH` | `flamegraph.pl` |
//! | `TEST_PERFETTO_PYTHON` | a Python that has the `perfetto` package |

mod page;

use std::env;
use std::ffi::OsString;
use std::fs::File;

use crate::formats::{FUNCTION, PLACE, PROGRAM, line, two_ranks, write};
use crate::harness::{MIB, Run, assert_contains, assert_lacks, source};

fn tool(variable: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| panic!("set {variable} to the program to test with, as .ci/run does"))
}

fn run_in(format: &str) -> Run {
    let run = two_ranks();
    write(&run, format, &[]);
    run
}

#[test]
#[ignore = "needs promtool"]
fn promtool_finds_no_fault() {
    let sandbox = run_in("prometheus").sandbox;
    let mut command = sandbox.command(tool("TEST_PROMTOOL"));
    command.args(["check", "metrics", "--extended"]).stdin(File::open(sandbox.path("report")).unwrap());
    let output = sandbox.output(&mut command).success();
    assert_contains(&output.stdout, "culeak_place_live_bytes");
    assert_eq!(output.stderr.trim(), "");
}

#[test]
#[ignore = "needs Go"]
fn go_tool_pprof_puts_the_leak_at_its_line() {
    let sandbox = run_in("pprof").sandbox;
    let top = |flags: &[&str]| {
        let mut command = sandbox.command("go");
        command
            .args(["tool", "pprof", "-top", "-lines", "-unit=MB", "-tagfocus=kind=device"])
            .args(flags)
            .arg("report");
        let output = sandbox.output(&mut command).success();
        assert_eq!(output.stderr, "");
        output.stdout.lines().skip_while(|row| !row.contains("flat%")).nth(1).unwrap().trim().to_owned()
    };
    let (live, made) = (top(&["-tagignore=rank=^0$"]), top(&["-alloc_space"]));
    assert!(live.starts_with("160MB") && live.contains(FUNCTION) && live.ends_with(PLACE), "{live}");
    assert!(made.starts_with("1280MB") && made.ends_with(&line("@scratch")), "{made}");
}

#[test]
#[ignore = "needs flamegraph.pl"]
fn flamegraph_pl_draws_every_line() {
    let sandbox = run_in("folded").sandbox;
    let mut command = sandbox.command("perl");
    let output = sandbox.output(command.arg(tool("TEST_FLAMEGRAPH")).args(["--countname=bytes", "report"])).success();
    assert_eq!(output.stderr, "");
    assert_contains(&output.stdout, r"step\u{3b}(/script)(b)&quot; (251,658,240 bytes");
    assert_lacks(&output.stdout, "<b>");
}

#[test]
#[ignore = "needs Perfetto's schema"]
fn perfettos_schema_knows_every_field() {
    let sandbox = run_in("perfetto").sandbox;
    let mut command = sandbox.command(tool("TEST_PERFETTO_PYTHON"));
    let tracks = sandbox.output(command.arg(source("/tests/host/installed/formats/tracks.py")).arg("report"));
    let tracks = tracks.success().stdout;
    assert_contains(&tracks, PROGRAM);
    assert_contains(&tracks, &format!("GPU 0: {PLACE} (device) ends at {}\n", 160 * MIB));
    assert_contains(&tracks, &format!("Pinned and managed: in use ends at {}\n", 2 * MIB));
    assert_contains(&tracks, &format!("Events: out of memory: {} asked once for 204,800 MiB\n", line("@victim")));
}
