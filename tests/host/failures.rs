//! Calls that the driver turns down: `out_of_memory` and `invalid_free`.

use crate::harness::{GIB, MIB, Program, assert_contains, file_and_line};

fn crowded() -> Program {
    Program::new("out_of_memory.c").env("SIMCUDA_OTHER_BYTES", (5 * GIB).to_string()).status(1)
}

#[test]
fn a_failure_names_its_line_and_the_holders_of_that_moment() {
    let run = crowded().run();
    let finding = run.only_finding("out_of_memory");
    assert!(run.names(finding, "@victim") && run.names(finding, "@holder"));
    let numbers = ["requested_bytes", "failures", "other_process_bytes"].map(|key| finding.number(key));
    assert_eq!((finding.severity.as_str(), numbers), ("error", [30 * GIB, 3, 5 * GIB]));
    assert_eq!((run.site("device", "@victim").total(), run.site("device", "@holder").live()), ((0, 0), (0, 0)));
    for place in ["@victim", "@holder"] {
        assert_contains(&run.stderr, &file_and_line("out_of_memory.c", place));
    }
}

#[test]
fn other_processes_bytes_are_null_rather_than_a_guess() {
    for (nvml, bytes) in [("off", None), ("merged", None), ("foreign", Some(5 * GIB))] {
        let run = crowded().env("SIMCUDA_NVML", nvml).run();
        let others = run.only_finding("out_of_memory").data.get("other_process_bytes").unwrap();
        assert_eq!(*others, serde_json::json!(bytes), "NVML {nvml}");
    }
}

#[test]
fn a_failure_that_the_program_got_over_is_a_note() {
    for program in [crowded().arg("retry"), crowded().arg("shrug").status(0)] {
        assert_eq!(program.run().only_finding("out_of_memory").severity, "note");
    }
}

#[test]
fn a_context_that_does_not_fit_is_blamed_on_other_processes() {
    let full = 80 * GIB - 64 * MIB;
    let run = Program::new("idle_context.c").env("SIMCUDA_OTHER_BYTES", full.to_string()).status(1).run();
    let finding = run.finding("out_of_memory", "@open");
    assert_eq!((finding.severity.as_str(), finding.number("other_process_bytes")), ("error", full));
    assert_contains(&finding.advice, "CUDA_VISIBLE_DEVICES");
    assert_eq!(run.findings.len(), 1);
}

#[test]
fn a_refused_free_says_what_the_pointer_really_was() {
    for (mistake, history) in [("twice", "@first_free"), ("inside", "@memory"), ("wrong_call", "@pinned")] {
        let run = Program::new("bad_frees.c").arg(mistake).run();
        let finding = run.finding("invalid_free", &format!("@{mistake}"));
        assert_eq!((finding.severity.as_str(), finding.number("calls")), ("warning", 1), "{mistake}");
        assert_contains(&run.stderr, &file_and_line("bad_frees.c", history));
        assert_eq!(run.complaints(), ["invalid_free"], "{mistake}");
        if mistake == "wrong_call" {
            assert_contains(&finding.message, "pinned");
        }
    }
}

#[test]
fn refusals_are_counted_by_line_and_include_destroys() {
    for (mistake, calls) in [("unknown", 5), ("plan_twice", 1)] {
        let run = Program::new("bad_frees.c").arg(mistake).run();
        assert_eq!(run.finding("invalid_free", &format!("@{mistake}")).number("calls"), calls);
    }
    assert_eq!(Program::new("bad_frees.c").run().complaints(), [""; 0]);
}
