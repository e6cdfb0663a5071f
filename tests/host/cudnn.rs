//! cuDNN's log callback and its algorithm search.

use crate::harness::{MIB, Program, assert_within};

#[test]
fn a_flood_of_messages_is_counted_and_reaches_the_programs_own_callback() {
    let run = Program::new("cudnn_log.c").arg("10000").run_unchanged();
    let heard: Vec<u64> = run.stdout.split_whitespace().map(|number| number.parse().unwrap()).collect();
    let finding = run.finding("log_callback", "@register");
    assert_eq!((finding.severity.as_str(), finding.number("calls"), heard[0]), ("warning", 160_001, 160_001));
    // A message has four lines. The NUL after each, and the one that closes the message, may count or not.
    assert_within(finding.number("message_bytes"), heard[1] - 4 * heard[0]..=heard[1] + heard[0]);
}

#[test]
fn a_few_messages_are_normal() {
    let run = Program::new("cudnn_log.c").arg("3").run_unchanged();
    assert_eq!(run.findings_of("log_callback").len(), 0);
}

#[test]
fn what_a_callback_allocates_is_the_programs_and_not_the_handles() {
    let run = Program::new("cudnn_log.c").arg("1").run();
    assert_eq!(run.site("device", "@in_callback").live(), (1, 3 * MIB));
    assert_eq!(run.site("handle", "@create").peak_bytes, 8 * MIB);
}

#[test]
fn every_search_that_runs_again_and_again_is_found() {
    for search in ["forward", "data", "filter", "forward_ex", "data_ex", "filter_ex"] {
        let run = Program::new("searches.c").arg(search).arg("40").run_unchanged();
        let place = format!("@{search}");
        let finding = run.finding("algorithm_search", &place);
        assert_eq!((finding.severity.as_str(), finding.number("searches")), ("warning", 40), "{search}");
        assert_eq!(run.sites_at("call", &place).len(), 1);
        assert_eq!(run.errors(), [""; 0]);
    }
}

#[test]
fn a_few_searches_are_normal() {
    assert_eq!(Program::new("searches.c").arg("forward").arg("3").run().complaints(), [""; 0]);
}

#[test]
fn timing_the_backends_plans_is_a_search_and_taking_the_first_is_not() {
    let run = Program::new("backend_search.c").arg("benchmark").run();
    assert_eq!(run.finding("algorithm_search", "@convolve").number("searches"), 40);
    assert_eq!(Program::new("backend_search.c").run().complaints(), [""; 0]);
}
