//! What a search for holders may do to the program. The scripts check that themselves, and fail if it is not so.

use super::{script, under_run, with_holders};

#[test]
#[ignore = "needs Python"]
fn racy_a_search_runs_no_finalizer_and_leaves_the_programs_settings_alone() {
    for python in with_holders("finalizers.py") {
        for mode in ["alone", "fork"] {
            python.clone().arg(mode).run_bare();
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn a_busy_thread_does_not_get_the_gil_for_the_length_of_a_pause() {
    for python in with_holders("busy_thread.py") {
        python.run_bare();
    }
}

#[test]
#[ignore = "needs Python"]
fn what_the_program_drops_during_a_search_is_freed_on_its_own_thread() {
    for python in with_holders("broken_pause.py") {
        python.run_bare();
    }
}

#[test]
#[ignore = "needs Python"]
fn a_search_runs_none_of_the_programs_hooks() {
    for python in with_holders("hooks.py") {
        let run = python.run_bare();
        assert_eq!(run.stdout, "");
        let holder = run.recorded().only().site("device", "cycle.arrays = ").holder.clone();
        assert_eq!(holder.as_deref(), Some("a cycle that awaits the collector, through Cycle.arrays[…]"));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_search_takes_little_memory_beside_huge_containers_and_heaps() {
    for python in under_run("TEST_PYTHONS", &[]) {
        python.arg(script("large_heaps.py")).run_bare();
    }
}
