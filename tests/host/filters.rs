//! Filters hide sites and findings from a report, and never from the record.

use crate::harness::{Process, Program, assert_contains, assert_lacks, file_and_line};

fn leaky() -> Program {
    Program::new("missing_free.c").env("SIMCUDA_DEVICES", "2")
}

/// The lines of the three leaks that the report still has. A hidden site takes its finding with it.
fn shown(process: &Process) -> Vec<&'static str> {
    let is_shown = |place: &&str| {
        let has_site = process.sites.iter().any(|site| site.passes(place));
        assert_eq!(process.rules_at(place).contains(&"leak"), has_site, "{place}");
        has_site
    };
    ["@weights", "@staging", "@labels"].into_iter().filter(is_shown).collect()
}

#[track_caller]
fn check(variable: &str, value: &str, wanted: &[&str]) {
    assert_eq!(shown(&leaky().env(variable, value).run()), wanted, "{variable}={value}");
}

#[test]
fn min_size_hides_small_sites_however_it_is_written() {
    check("CULEAK_MIN_SIZE", "4096", &["@weights", "@staging", "@labels"]);
    for size in ["4097", "64k", "1MiB", " 1.5 mb "] {
        check("CULEAK_MIN_SIZE", size, &["@weights", "@staging"]);
    }
    check("CULEAK_MIN_SIZE", "1.5 GB", &[]);
}

#[test]
fn kinds_and_devices_choose_sites() {
    check("CULEAK_KINDS", "pinned", &["@staging"]);
    check("CULEAK_KINDS", " Device , CONTEXT", &["@weights", "@labels"]);
    check("CULEAK_DEVICES", "1", &["@labels"]);
    check("CULEAK_DEVICES", "0, 1", &["@weights", "@staging", "@labels"]);
}

#[test]
fn patterns_match_a_function_a_line_a_file_or_a_module() {
    check("CULEAK_INCLUDE", "load_", &["@weights", "@labels"]);
    check("CULEAK_INCLUDE", "LOAD_", &[]);
    check("CULEAK_INCLUDE", "^load*l$", &["@weights"]);
    check("CULEAK_INCLUDE", &file_and_line("missing_free.c", "@staging"), &["@staging"]);
    check("CULEAK_EXCLUDE", "load_model, load_labels", &["@staging"]);
    check("CULEAK_EXCLUDE", "programs/missing_free.c", &[]);
    check("CULEAK_EXCLUDE", "/missing_free$", &[]);
}

#[test]
fn a_suppressions_file_is_read_as_people_write_it() {
    let untidy = "\u{feff}# Known\r\n\r\n  leak:load_model  \r\n\tgrowth:load_labels\r\n";
    let run = leaky().file("known.supp", untidy).env("CULEAK_SUPPRESSIONS", "known.supp").run();
    assert_eq!(shown(&run), ["@staging", "@labels"]);
    assert_lacks(&run.stderr, "load_model");
}

#[test]
fn a_suppression_of_another_rule_hides_only_that_finding() {
    let program = Program::new("idle_context.c").file("known.supp", "idle_context:main");
    let run = program.env("CULEAK_SUPPRESSIONS", "known.supp").run();
    assert_eq!(run.rules_at("@open"), ["context_at_exit"]);
}

#[test]
fn the_report_says_what_was_hidden_and_the_record_still_has_it() {
    let run = leaky().env("CULEAK_EXCLUDE", "load_model").run();
    assert_lacks(&run.stderr, &file_and_line("missing_free.c", "@weights"));
    assert_contains(run.stderr.lines().find(|line| line.contains("hid")).expect("a line on what is hidden"), "64 MiB");
    assert_eq!(shown(&run.recorded().only()), ["@weights", "@staging", "@labels"]);
}
