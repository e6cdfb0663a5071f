//! Folded stacks and Prometheus's metrics.

use std::collections::HashSet;
use std::fs;

use super::{FUNCTION, PLACE, job, line, text, two_ranks};
use crate::harness::{CONTEXT_BYTES, MIB, Program, assert_contains, assert_lacks};

fn figure(line: &str) -> u64 {
    line.rsplit_once(' ').unwrap().1.parse().unwrap()
}

/// The figures of the lines that have all the parts.
fn figures(text: &str, parts: &[&str]) -> Vec<u64> {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.filter(|line| parts.iter().all(|part| line.contains(part))).map(figure).collect()
}

#[test]
fn folded_adds_the_ranks_up_and_keeps_each_name_one_frame() {
    let stacks = text(&two_ranks(), "folded", &[]);
    let leaf = format!("{} in {};cuMemAlloc ", PLACE.replace(';', r"\u{3b}"), FUNCTION.replace(';', r"\u{3b}"));
    assert_eq!(figures(&stacks, &[" in main;", &leaf]), [240 * MIB]);
    assert_eq!(figures(&stacks, &[]).iter().sum::<u64>(), 2 * CONTEXT_BYTES + (240 + 2 * 66) * MIB);
}

#[test]
fn folded_keeps_what_grew_and_was_freed_at_the_end_and_leaves_out_segments() {
    let run = Program::new("kept_blocks.c").run();
    let stacks = text(&run, "folded", &[]);
    assert_eq!(figures(&stacks, &[";slots "]), [600 * MIB]);
    assert_eq!(figures(&stacks, &[]).iter().sum::<u64>(), CONTEXT_BYTES + 600 * MIB);
}

#[test]
fn prometheus_has_a_series_for_each_rank_and_place() {
    let metrics = text(&two_ranks(), "prometheus", &[]);
    let place = format!("place=\"{}\"", PLACE.replace('\\', r"\\").replace('"', "\\\""));
    assert_eq!(figures(&metrics, &["culeak_place_live_bytes{", "rank=\"1\"", &place]), [160 * MIB]);
    assert_eq!(figures(&metrics, &["culeak_place_growing{", &place]), [1, 1]);
    assert_eq!(figures(&metrics, &["culeak_place_growing{", &line("@weights")]), [0, 0]);
    assert_eq!(figures(&metrics, &["culeak_out_of_memory_total{"]), [1, 1]);
    assert_eq!(figures(&metrics, &["culeak_device_tracked_bytes{", "rank=\"0\""]), [CONTEXT_BYTES + 144 * MIB]);
}

#[test]
fn prometheus_series_are_unique_and_bounded() {
    let first = job("2").run();
    let latest = (0..65).map(|_| job("2").run_after(&first)).last().unwrap();
    let records = first.sandbox.list("records");
    let record = records.iter().find(|name| name.starts_with(&format!("{}.", latest.pid))).unwrap();
    fs::copy(first.sandbox.path("records").join(record), first.sandbox.path("records/copy.culeak")).unwrap();

    let metrics = text(&first, "prometheus", &["--top", "1"]);
    let mut seen = HashSet::new();
    assert!(metrics.lines().all(|line| line.starts_with('#') || seen.insert(line.rsplit_once(' ').unwrap().0)));
    assert_eq!(figures(&metrics, &["culeak_process_running{"]).len(), 64);
    assert_contains(&metrics, "\nculeak_omitted_processes 3\n");
    assert_lacks(&metrics, &line("@weights"));
    let pid = format!("pid=\"{}\"", latest.pid);
    assert_eq!(figures(&metrics, &["live_bytes{", &pid, "kind=\"device\""]), [80 * MIB, 64 * MIB]);
}
