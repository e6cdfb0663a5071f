//! The simulator itself, with no library preloaded.

use crate::harness::Program;

fn check(mode: &str) {
    Program::new("simulator.c").arg(mode).run_bare();
}

#[test]
fn things_cost_what_they_do_on_an_h100() {
    check("costs");
}

#[test]
fn an_allocation_breaks_a_capture() {
    check("capture");
}

#[test]
fn small_threads_reuse_addresses_while_the_process_forks() {
    check("threads");
}

#[test]
fn it_holds_a_million_allocations_and_then_runs_out() {
    check("full");
}

#[test]
fn the_log_names_each_call() {
    let run = Program::new("idle_context.c").env("SIMCUDA_LOG", "calls").run_bare();
    assert_eq!(run.sandbox.read("calls"), "cuInit\ncuDevicePrimaryCtxRetain\ncuCtxSetCurrent\ncuMemGetInfo_v2\n");
}
