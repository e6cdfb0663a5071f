//! The line to change in a native program: past its wrappers, and lost or still reachable.

use crate::harness::{Program, Run, Sandbox, assert_contains, compile, file_and_line, shim};

const SOURCE: &str = "reachable.cpp";

fn reachability(run: &Run, place: &str) -> Option<bool> {
    run.site("device", place).reachable
}

#[test]
fn the_place_is_where_stacks_part_unless_the_function_frees_its_own() {
    let run = Program::new(SOURCE).run();
    for place in ["@table", "@cached", "@input", "@scratch"] {
        assert_eq!(run.finding("leak", place).place, Some(file_and_line(SOURCE, place)));
    }
    assert_contains(&run.stderr, &format!("{} in take", file_and_line(SOURCE, "@helper")));
    assert!(run.sites.iter().all(|site| site.reachable.is_none()));
}

#[test]
fn a_named_wrapper_is_seen_through_whatever_it_does() {
    let run = Program::new(SOURCE).env("CULEAK_WRAPPERS", "^filter$").run();
    assert_eq!(run.finding("leak", "@scratch").place, Some(file_and_line(SOURCE, "filter(true)")));
}

#[test]
fn each_advised_suppression_hides_only_its_own_finding() {
    let all = Program::new(SOURCE).run();
    for finding in all.findings_of("leak") {
        let advised = finding.advice.split_once(" put ").unwrap().1.split_once(" in the file").unwrap().0;
        let run = Program::new(SOURCE).file("known", advised).env("CULEAK_SUPPRESSIONS", "known").run();
        assert_eq!(run.findings_of("leak").len(), all.findings_of("leak").len() - 1, "{advised}");
        assert!(run.findings.iter().all(|other| other.place != finding.place), "{advised}");
    }
}

#[test]
fn the_scan_tells_what_is_lost_and_names_the_global_that_leads_to_the_rest() {
    let run = Program::new(SOURCE).env("CULEAK_HOLDERS", "1").run_unchanged();
    for (place, holder) in [("@table", "table"), ("@cached", "cache…"), ("@base", "second_base…")] {
        let site = run.site("device", place);
        assert_eq!((site.reachable, site.holder.as_deref()), (Some(true), Some(holder)));
        assert_eq!(run.finding("leak", place).severity, "error");
    }
    assert_eq!(["@input", "@arena"].map(|place| reachability(&run, place)), [Some(false), None]);
    let mixed = run.site("device", "@overwritten");
    assert_eq!((mixed.reachable, mixed.reachable_count), (Some(false), Some(1)));
    assert!(run.names(&run.findings[0], "@overwritten"), "lost ones come first");
}

#[test]
fn if_only_lost_ones_count_the_reachable_are_notes_and_the_doubtful_are_warnings() {
    let run = Program::new(SOURCE).arg("exits").env("CULEAK_LEAKS", " Lost").run();
    let severities = ["@table", "@local", "@arena", "@input"].map(|place| run.finding("leak", place).severity.as_str());
    assert_eq!(severities, ["note", "warning", "warning", "error"]);
}

#[test]
fn beside_a_thread_that_churns_the_heap_nothing_lost_is_called_reachable() {
    for _ in 0..10 {
        let run = Program::new(SOURCE).arg("busy").env("CULEAK_LEAKS", "lost").run();
        assert_eq!(reachability(&run, "@table"), Some(true));
        assert_ne!(reachability(&run, "@input"), Some(true));
    }
}

#[test]
fn under_another_malloc_only_what_globals_point_to_is_sure() {
    let mut preload = compile("bump_malloc.c", &["-shared"]).into_os_string();
    preload.extend([":".as_ref(), shim().as_os_str()]);
    let run = Program::new(SOURCE).env("CULEAK_LEAKS", "lost").run_in(Sandbox::new().into(), Some(&preload), |_, _| {});
    assert_eq!(["@table", "@cached", "@input"].map(|place| reachability(&run, place)), [Some(true), None, None]);
}
