//! The scan at exit calls nothing lost or reachable that it has not shown to be.

use crate::harness::{Program, Report, Run, assert_contains, assert_lacks};

const OPTIMIZATIONS: [&str; 2] = ["-O0", "-O2"];

fn scanned(name: &str, flags: &[&str]) -> Program {
    Program::with_flags(name, flags).env("CULEAK_LEAKS", "lost")
}

fn severity<'a>(run: &'a Run, place: &str) -> &'a str {
    &run.finding("leak", place).severity
}

#[test]
fn no_stale_copy_hides_a_leak_and_each_healthy_twin_is_clean() {
    for optimization in OPTIMIZATIONS {
        for (case, wanted) in [
            ("small_owner", "error"),
            ("large_owner", "error"),
            ("one_of_many_owners", "error"),
            ("owner_in_a_waiting_thread", "error"),
            ("ended_thread", "error"),
            ("cleared_vector", "warning"),
            ("popped_layer", "warning"),
            ("popped_queue", "warning"),
            ("erased_entry", "error"),
            ("closed_session", "error"),
            ("returned_function", "error"),
            ("dead_local_at_exit", "warning"),
        ] {
            let program = scanned("stale_copies.cpp", &[optimization]).arg(case);
            let leaky = program.run_unchanged();
            assert_eq!(severity(&leaky, "@buffer"), wanted, "{case} {optimization}: {}", leaky.stderr);
            assert_lacks(&leaky.stderr, "No leaks found");
            let healthy = program.arg("keeps").run();
            assert_eq!(Report::parse(&healthy.json()).outcome, "clean", "{case} {optimization}: {}", healthy.stderr);
        }
    }
}

#[test]
fn keys_thread_locals_interior_pointers_and_every_kind_of_block_lead_to_what_they_hold() {
    for optimization in OPTIMIZATIONS {
        for case in [
            "key",
            "late_key",
            "others_key",
            "others_variable",
            "main_threads_variable",
            "interior",
            "interior_of_mapped_block",
            "aligned_block",
            "newer_glibc",
            "pinned_table",
        ] {
            let run = scanned("held_pointers.cpp", &[optimization]).arg(case).run();
            assert_eq!(severity(&run, "@kept"), "note", "{case} {optimization}: {}", run.stderr);
            assert_ne!(severity(&run, "@lost"), "note", "{case} {optimization}");
        }
    }
}

#[test]
fn a_forked_child_is_scanned_as_well_as_its_parent() {
    let child = scanned("held_pointers.cpp", &[]).arg("forked").run().recorded().only();
    assert_eq!(child.site("device", "@kept").holder.as_deref(), Some("a thread-local variable…"));
    assert_eq!(["@kept", "@lost"].map(|place| child.site("device", place).reachable), [Some(true), Some(false)]);
}

#[test]
fn what_may_be_a_pointer_is_a_warning_with_its_reason_and_the_rest_is_still_lost() {
    for (case, reason) in [
        ("mapped_table", "memory from mmap"),
        ("shared_table", "memory from mmap"),
        ("reserved_table", "memory from mmap"),
        ("packed_global", "a packed field"),
        ("packed_block", "a packed field"),
        ("main_threads_local", "only a thread's stack"),
        ("local_at_errx", "only a thread's stack"),
    ] {
        let run = scanned("held_pointers.cpp", &[]).arg(case).run();
        assert_eq!([severity(&run, "@kept"), severity(&run, "@lost")], ["warning", "error"], "{case}: {}", run.stderr);
        assert_contains(&run.stderr, reason);
    }
}

#[test]
fn nothing_is_lost_beside_a_thread_that_may_have_it_in_a_register() {
    let run = scanned("held_pointers.cpp", &[]).arg("register").run();
    assert_eq!(Report::parse(&run.json()).outcome, "unsure");
    assert_contains(&run.stderr, "a thread that had not ended");
    assert_lacks(&run.stderr, "lost: no pointer was left");
}

#[test]
fn a_waiting_thread_that_uses_no_register_hides_no_leak() {
    let run = scanned("held_pointers.cpp", &["-O0"]).arg("others_variable").run();
    assert_eq!(severity(&run, "@lost"), "error", "{}", run.stderr);
}

#[test]
fn a_long_list_is_followed_to_its_end_in_little_memory() {
    let run = scanned("large_heap.c", &[]).arg("4000000").run();
    assert_eq!([severity(&run, "@kept"), severity(&run, "@lost")], ["note", "error"]);
    let peaks: Vec<u64> = run.stdout.lines().map(|kib| kib.parse().unwrap()).collect();
    assert!(peaks[1] - peaks[0] < peaks[0] / 10, "{peaks:?} KiB");
}

#[test]
fn a_scan_that_gets_no_memory_says_so_and_leaves_a_report_without_errors() {
    let run = scanned("large_heap.c", &[]).arg("1000").arg("100").run();
    assert_contains(&run.stderr, "the scan at exit stopped, because it could get no memory");
    assert_eq!(Report::parse(&run.json()).outcome, "unsure");
}
