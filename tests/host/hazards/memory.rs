//! The library takes little memory, does not call it the program's, and stops by itself when it gets no more.

use culeak_record::layout::SITE_LIMIT;

use super::{device_memory, hazard, record_of};
use crate::harness::{Program, assert_contains, assert_lacks};

fn starved(when: &str, stacks: u32) -> Program {
    hazard("starved.c", &["-rdynamic"]).arg(when).arg(stacks.to_string()).without_env("CULEAK_JSON")
}

#[test]
fn without_memory_the_recording_stops_and_the_program_goes_on() {
    for when in ["start", "midway"] {
        let run = starved(when, 5000).run_unchanged();
        assert_eq!(run.stderr.matches("recording has stopped, and the program carries on").count(), 1);
        assert_lacks(&run.stderr, "No leaks found");
        starved(when, 5000)
            .env("CULEAK_ERROR_EXITCODE", "9")
            .env("CULEAK_FAIL_ON", "incomplete_record")
            .status(9)
            .run();
    }
    let process = starved("midway", 5000).run().recorded().only();
    assert_contains(&process.only_finding("incomplete_record").message, "recording stopped early");
    assert_eq!(process.rules_at("@model"), [""; 0], "it was freed after the recording had stopped");
}

#[test]
fn without_memory_for_the_report_the_record_is_whole_and_the_run_does_not_pass() {
    let run = starved("exit", 20_000).run_unchanged();
    assert_contains(&run.stderr, "no report could be made");
    let record = record_of(&run);
    assert_eq!((device_memory(&record).1, &record.notes[..]), (20_000, &[][..]));
    starved("exit", 20_000).env("CULEAK_ERROR_EXITCODE", "9").status(9).run();
}

#[test]
fn an_exit_without_a_report_maps_no_room_for_one() {
    assert_contains(&starved("never", 20_000).run().stdout, "mapped much at exit");
    assert_eq!(starved("never", 20_000).env("CULEAK_REPORT", "none").run().stdout, "done\n");
}

#[test]
fn a_new_stack_costs_a_thread_no_mapping() {
    let run = starved("threads", 4000).env("CULEAK_REPORT", "none").run();
    let mappings: u32 = run.stdout.split(' ').next().unwrap().parse().unwrap();
    assert!(mappings < 1000, "{mappings} mappings for 32,000 first visits");
}

#[test]
fn our_own_growth_is_not_the_programs_and_frees_use_up_no_sites() {
    let stacks = SITE_LIMIT * 5 / 8;
    let run = hazard("many_sites.c", &[]).arg(stacks.to_string()).arg("20").without_env("CULEAK_JSON").run();
    assert_eq!(device_memory(&record_of(&run)), (stacks, 0));
    assert_contains(&run.stderr, "No leaks found");
}
