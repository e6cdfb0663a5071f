//! NVML may be absent, slow, or wrong about its own structures.

use std::env::join_paths;

use super::{counts, hazard};
use crate::harness::{CONTEXT_BYTES, GIB, MIB, Program, assert_contains, early_535_nvml, toolkit};

fn asking() -> Program {
    hazard("questions.c", &[]).env("SIMCUDA_NVML_LOG", "questions")
}

#[test]
fn a_slow_nvml_is_asked_for_the_first_context_cost_and_failure_alone() {
    assert!(asking().run().sandbox.read("questions").lines().count() > 30);
    let run = asking().env("SIMCUDA_NVML_MS", "210").run();
    assert_eq!(run.sandbox.read("questions").lines().count(), 4);
    assert_eq!((counts(&run, "@kept"), run.device(0).driver_bytes), ((1, 1), Some(CONTEXT_BYTES + MIB)));
    assert_contains(&run.stderr, "used up their share of the time");
}

#[test]
fn without_nvml_the_counts_stay_exact() {
    let run = asking().env("SIMCUDA_NVML", "off").run_unchanged();
    assert_eq!((counts(&run, "@kept"), run.device(0).driver_bytes), ((1, 1), None));
}

#[test]
fn a_graphs_first_launch_waits_for_no_question() {
    assert_eq!(asking().arg("graphs").run().stdout, "0");
}

#[test]
fn an_early_535_driver_lists_many_processes_without_harm() {
    for others in [1, 60, 63, 500] {
        let program = asking().env("LD_LIBRARY_PATH", join_paths([&early_535_nvml(), toolkit()]).unwrap());
        let program = program.env("SIMCUDA_NVML", "early_535").env("SIMCUDA_OTHER_PROCESSES", others.to_string());
        let run = program.env("SIMCUDA_OTHER_BYTES", (others * GIB / 16).to_string()).arg("graphs").run();
        assert_eq!(run.device(0).unexplained_bytes, Some(0), "{others}");
    }
}
