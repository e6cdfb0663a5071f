//! What is alive and unused: `idle_plan`, `idle_context`, `context_at_exit`, and the reset that cures the last.

use crate::harness::{CONTEXT_BYTES, Program, assert_contains};

#[test]
fn a_large_plan_that_is_never_or_no_longer_executed_is_idle() {
    for (use_of_it, executions) in [("never", 0), ("at_first", 3)] {
        let run = Program::new("forgotten_plan.c").arg(use_of_it).run();
        let finding = run.finding("idle_plan", "@first");
        assert_eq!((finding.severity.as_str(), finding.number("executions")), ("warning", executions));
        assert_contains(&run.stderr.replace(',', ""), "268435456");
    }
}

#[test]
fn a_small_or_busy_plan_is_not_idle() {
    for use_of_it in ["small", "throughout"] {
        assert_eq!(Program::new("forgotten_plan.c").arg(use_of_it).run().complaints(), ["leak"], "{use_of_it}");
    }
}

#[test]
fn asking_for_the_free_memory_is_not_work() {
    let run = Program::new("idle_context.c").run();
    let finding = run.finding("idle_context", "@open");
    assert_eq!((finding.severity.as_str(), finding.number("bytes")), ("warning", CONTEXT_BYTES));
    assert_contains(&finding.advice, "CUDA_VISIBLE_DEVICES");
    assert_eq!(run.finding("context_at_exit", "@open").severity, "note");
}

#[test]
fn a_context_that_worked_or_has_ended_is_not_idle() {
    for (work, rules) in [("allocate", &["context_at_exit"][..]), ("launch", &["context_at_exit"]), ("release", &[])] {
        assert_eq!(Program::new("idle_context.c").arg(work).run().rules_at("@open"), rules, "{work}");
    }
}

#[test]
fn reset_at_exit_ends_every_context_however_often_retained() {
    for (mode, destroys) in [("retain_often", 0), ("create", 1)] {
        let program = Program::new("idle_context.c").arg(mode).env("SIMCUDA_LOG", "calls");
        let run = program.env("CULEAK_RESET_AT_EXIT", "1").run();
        let calls = run.sandbox.read("calls");
        let count = |name| calls.matches(name).count();
        assert_eq!((count("cuDevicePrimaryCtxReset"), count("cuCtxDestroy")), (1, destroys), "{mode}");
        assert_eq!(run.findings_of("context_at_exit").len(), 0, "{mode}");
    }
}

#[test]
fn reset_at_exit_excuses_no_leak() {
    let run = Program::new("missing_free.c").env("CULEAK_RESET_AT_EXIT", "1").run();
    assert_eq!(run.findings_of("leak").len(), 3);
}
