//! Children neither hang on what their parent held, nor share its record.

use super::{counts, hazard, library};

fn check_busy_fork(others: &str) {
    let run = hazard("busy_fork.c", &[]).arg(others).arg(library("twin.c", &[])).env("CULEAK_REPORT", "none");
    let run = run.without_env("CULEAK_JSON").run();
    let paths = culeak_record::folder::records(&run.sandbox.path("records")).unwrap();
    let snapshots = paths.iter().map(|path| culeak_record::open(path).unwrap());
    let (parents, children): (Vec<_>, Vec<_>) = snapshots.partition(|snapshot| snapshot.process.pid == run.pid);
    assert_eq!((super::device_memory(&parents[0]).1, children.len()), (0, 12));
    for child in children {
        assert_eq!((super::device_memory(&child), child.state), ((1, 1), culeak_record::State::Exited(3)));
    }
}

#[test]
fn racy_fork_while_other_threads_allocate() {
    check_busy_fork("allocate");
}

#[test]
fn racy_fork_while_other_threads_load_libraries() {
    check_busy_fork("load");
}

#[test]
fn racy_fork_while_another_thread_lists_the_libraries() {
    check_busy_fork("list");
}

#[test]
fn children_of_a_busy_parent_report_their_own_lines() {
    let run = hazard("busy_fork.c", &[]).arg("list").run();
    assert_eq!(run.stderr.matches("KEEP(MiB);").count(), 12);
}

#[test]
fn a_child_never_waits_for_the_loaders_list() {
    assert_eq!(hazard("locked_loader.c", &[]).run_unchanged().stderr, "");
}

#[test]
fn a_child_that_repeats_its_parents_stacks_has_counts_of_its_own() {
    let report = hazard("family.c", &[]).run_unchanged().recorded();
    let mut found: Vec<_> = report.processes.iter().map(|process| counts(process, "@same")).collect();
    found.sort_unstable();
    assert_eq!(found, [(1, 1), (2, 2), (3, 3)]);
    assert!(report.findings.iter().all(|finding| finding.rule != "invalid_free"));
}

#[test]
fn exec_leaves_the_record_and_starts_another() {
    let run = hazard("execs.c", &[]).status(5).run_unchanged();
    let places = |process: &_| ["@before", "@later", "@after"].map(|place| counts(process, place).0);
    let mut found: Vec<_> = run.recorded().processes.iter().map(|one| (places(one), one.exit_status)).collect();
    found.sort_unstable();
    assert_eq!(found, [([0, 0, 1], Some(5)), ([1, 1, 0], None)]);
}
