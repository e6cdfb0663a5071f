//! The formats that only `culeak report` writes. `installed::formats` hands them to their real readers.

mod binary;
mod lines;

use std::os::unix::fs::MetadataExt;

use crate::harness::{Program, Run, assert_contains, assert_lacks, compile_as, file_and_line, gunzip, source};

const JOB: &str = "/tests/host/formats/job.c";

/// The job's leaking line, its function and its program's name, as a report shows them.
pub const PLACE: &str = r#"<!--<script>"q\;\n\u{1b}[31mgrö.c:7"#;
pub const FUNCTION: &str = r#""step;</script><b>""#;
pub const PROGRAM: &str = r#"<title>"'\u{1b}[2J"#;

/// Leaks `mib` forty times.
pub fn job(mib: &str) -> Program {
    // Builds are cached, and a report does not quote a source that a checkout has made newer than its program.
    let written = format!("-DWRITTEN={}", source(JOB).metadata().unwrap().mtime());
    Program::at(compile_as(JOB, "<title>\"'\x1b[2J", &[&written])).arg(mib).env("CULEAK_REPORT", "none")
}

pub fn two_ranks() -> Run {
    job("4").env("RANK", "1").run_after(&job("2").env("RANK", "0").run())
}

pub fn line(mark: &str) -> String {
    file_and_line(JOB, mark)
}

/// Writes the run's report to a file called `report`.
pub fn write(run: &Run, format: &str, flags: &[&str]) -> Vec<u8> {
    run.sandbox.culeak(&[&["report", "--format", format, "-o", "report", "records"], flags].concat()).success();
    std::fs::read(run.sandbox.path("report")).unwrap()
}

fn text(run: &Run, format: &str, flags: &[&str]) -> String {
    let text = String::from_utf8(write(run, format, flags)).unwrap();
    assert_lacks(&text, "\x1b");
    text
}

#[test]
fn the_text_report_says_how_to_get_the_page() {
    let run = job("2").without_env("CULEAK_REPORT").run();
    let (_, command) = run.stderr.trim_end().rsplit_once("For charts: culeak ").unwrap();
    run.sandbox.culeak(&command.splitn(6, ' ').collect::<Vec<_>>()).success();
    assert!(run.sandbox.read("leak.html").starts_with("<!doctype html>"));
}

#[test]
fn html_holds_its_findings_as_data_and_no_name_as_markup() {
    let page = text(&two_ranks(), "html", &[]);
    assert_eq!(page.matches("<script").count(), page.matches("</script>\n").count());
    for markup in ["<img", "<!--<script>", "</script><b>", "<title>\\\"", "<script src", "stylesheet"] {
        assert_lacks(&page, markup);
    }
    let data = page.split_once("id=\"run\">").unwrap().1.split_once("</script>").unwrap().0;
    let run: serde_json::Value = serde_json::from_str(data).unwrap();
    assert_eq!(run["findings"][0]["rule"], "growth");
    assert_contains(run["findings"][0]["quoted"][0]["position"].as_str().unwrap(), &format!("{PLACE} in {FUNCTION}"));
    assert_contains(run["processes"][1]["headline"].as_str().unwrap(), PROGRAM);
}

#[test]
fn what_a_filter_hides_is_in_no_format() {
    let run = job("2").run();
    for format in ["html", "pprof", "perfetto", "folded", "prometheus"] {
        let read = |flags: &[&str]| {
            let bytes = write(&run, format, flags);
            String::from_utf8_lossy(&if format == "pprof" { gunzip(&bytes) } else { bytes }).into_owned()
        };
        assert!(read(&[]).contains("grö.c"), "{format}");
        assert!(!read(&["--exclude", "grö.c"]).contains("grö.c"), "{format}");
    }
}
