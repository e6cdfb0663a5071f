//! `culeak diff`.

use std::fs;

use serde_json::{Value, json};

use super::support::{Server, line_of};
use crate::harness::{MIB, Program, Sandbox, assert_contains, assert_lacks, source};

#[test]
fn only_what_changed_is_shown_and_only_a_rise_fails() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox);
    sandbox.culeak(&["snapshot", "records", "-o", "before/"]).success();
    server.serve();
    let diff = |args: &[&str]| sandbox.culeak(&[&["diff", "--error-exitcode", "5"], args].concat());
    let rise = diff(&["--min-size", "150MiB", "before", &server.pid]);
    assert_eq!(rise.status, 5);
    assert_contains(&rise.stdout, "+100 MiB  100 MiB → 200 MiB  +100 buffers");
    let fall = diff(&[&server.pid, "before"]).success().stdout;
    assert_contains(&fall, &line_of("@reply"));
    ["@model", "@scratch"].iter().for_each(|place| assert_lacks(&fall, &line_of(place)));
    assert_contains(&diff(&["before", "before"]).success().stdout, "No site changed");

    fs::write(sandbox.path("known"), format!("growth:{}", line_of("@reply"))).unwrap();
    let known = diff(&["--suppressions", "known", "--format", "json", "before", "records"]).success().stdout;
    let sites = &serde_json::from_str::<Value>(&known).unwrap()["sites"];
    assert_eq!(
        [&sites[0]["after"]["live_bytes"], &sites[0]["growth"], &sites[1]],
        [&json!(200 * MIB), &json!(false), &Value::Null]
    );
}

#[test]
fn sites_are_matched_across_a_rebuild_and_an_edit_that_moves_their_lines() {
    let original = fs::read_to_string(source("missing_free.c")).unwrap();
    let sandbox = Sandbox::new();
    let record = |name: &str, text: &str, flag: &str| {
        fs::create_dir(sandbox.path(name)).unwrap();
        let file = sandbox.path(name).join("model.c");
        fs::write(&file, text).unwrap();
        let program = Program::with_flags(&format!("/{}", file.display()), &[flag]);
        program.env("CULEAK_DIR", sandbox.path(name)).run();
    };
    record("first", &original, "-O1");
    record("rebuilt", &original, "-O0");
    record("edited", &format!("\n\n\n\n\n{}", original.replace("4 * KiB", "6 * KiB")), "-O1");
    assert_contains(&sandbox.culeak(&["diff", "first", "rebuilt"]).success().stdout, "No site changed");
    let text = sandbox.culeak(&["diff", "first", "edited"]).success().stdout;
    assert_contains(&text, "+2 KiB  4 KiB → 6 KiB");
    assert_contains(&text, "1 site changed");
}
