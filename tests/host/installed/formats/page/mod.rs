//! The HTML page, in Chromium. Each script visits the page of one run, and is given the places that it should find there.

use serde_json::{Value, json};

use crate::formats::{FUNCTION, PLACE, PROGRAM, line, two_ranks};
use crate::harness::{Program, Run, file_and_line, source};
use crate::installed::package::purposes::training;
use crate::installed::package::with_holders;

const SHAPES: &str = "/tests/host/installed/formats/page/shapes.c";

fn browse(run: &Run, script: &str, given: Value) {
    let sandbox = &run.sandbox;
    sandbox.culeak(&["report", "--format", "html", "-o", "report.html", "records"]).success();
    let mut command = sandbox.command("node");
    command.arg(source(&format!("/tests/host/installed/formats/page/{script}")));
    // Chromium makes a socket in there, and a socket's path must be short.
    command.env_remove("TMPDIR");
    sandbox.output(command.arg("report.html").arg(given.to_string())).success();
}

fn browse_two_ranks(script: &str) {
    let given = json!({"place": PLACE, "fn": FUNCTION, "program": PROGRAM, "scratch": line("@scratch")});
    browse(&two_ranks(), script, given);
}

fn shape(name: &str) -> Program {
    Program::new(SHAPES).arg(name)
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_shows_the_page_and_its_controls_work() {
    browse_two_ranks("tour.mjs");
}

#[test]
#[ignore = "needs Chromium"]
fn keys_reach_the_charts_and_the_rows() {
    browse_two_ranks("keyboard.mjs");
}

#[test]
#[ignore = "needs Chromium"]
fn a_narrow_window_shows_everything() {
    browse_two_ranks("layout.mjs");
}

#[test]
#[ignore = "needs Chromium"]
fn the_view_outlasts_a_resize_a_reload_and_back() {
    browse_two_ranks("choices.mjs");
}

#[test]
#[ignore = "needs Chromium"]
fn search_finds_what_is_shown_and_tells_of_what_is_hidden() {
    browse_two_ranks("search.mjs");
}

#[test]
#[ignore = "needs Chromium"]
fn there_is_one_peak_and_marks_are_where_they_belong() {
    let run = shape("spike").env("RANK", "1").run_after(&shape("spike").env("RANK", "0").run());
    browse(&run, "marks.mjs", json!({"peak": "4,666 MiB"}));
}

#[test]
#[ignore = "needs Chromium"]
fn a_leak_of_streams_is_counted() {
    browse(&shape("streams").run(), "streams.mjs", json!({"place": file_and_line(SHAPES, "@stream")}));
}

#[test]
#[ignore = "needs Chromium"]
fn showing_more_moves_the_focus_to_what_is_new() {
    browse(&shape("many").run(), "more.mjs", json!({}));
}

#[test]
#[ignore = "needs Chromium and Python"]
fn a_site_names_its_holder_and_the_line_that_keeps() {
    let script = "python/package/keeping.py";
    let given = json!({"made": file_and_line(script, "@made_alias"), "kept": file_and_line(script, "@kept_alias")});
    browse(&with_holders("keeping.py").next().unwrap().run_bare(), "keeping.mjs", given);
}

#[test]
#[ignore = "needs Chromium and PyTorch"]
fn purposes_and_layers_are_those_of_the_text_report() {
    let run = training(&["--holders", "--top", "all"], "plain").run_bare();
    let division = run.stderr.split_once("Its tensors then, by purpose\n").unwrap().1.split("\n\n").next();
    browse(&run, "purposes.mjs", json!({"division": division}));
}
