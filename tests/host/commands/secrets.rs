//! Passwords and tokens on a command line reach no record and no report.

use std::fs;

use super::support::{run, service};
use crate::harness::{Sandbox, assert_contains, assert_lacks};

#[test]
fn no_record_or_format_has_a_secret_and_other_arguments_stay() {
    let sandbox = Sandbox::new();
    let arguments = ["--max-tokens", "4096", "--hf-token", "hf_SECRET", "--api-key=SECRET", "password=SECRET"];
    let output = sandbox.output(run(&sandbox, &[&service()]).args(arguments).arg("postgres://ann:SECRET@db")).success();
    assert_contains(
        &output.stderr,
        "--max-tokens 4096 --hf-token *** --api-key=*** password=*** postgres://ann:***@db",
    );
    let record = fs::read(sandbox.path("records").join(&sandbox.list("records")[0])).unwrap();
    let mut texts = vec![output.stderr, sandbox.read("run.json"), String::from_utf8_lossy(&record).into_owned()];
    texts.push(sandbox.culeak(&["list"]).success().stdout);
    for format in ["text", "json", "html", "folded", "perfetto", "prometheus"] {
        texts.push(sandbox.culeak(&["report", "--format", format]).success().stdout);
    }
    texts.iter().for_each(|text| assert_lacks(text, "SECRET"));
}

#[test]
fn the_command_that_run_starts_is_masked_too() {
    let sandbox = Sandbox::new();
    let output = sandbox.output(&mut run(&sandbox, &["sh", "-c", "HF_TOKEN=SECRET true"])).success();
    assert_contains(&output.stderr, "HF_TOKEN=*** true");
    assert_lacks(&(output.stderr + &sandbox.read("run.json")), "SECRET");
}
