//! Programs that never use CUDA give the same results under the library, which leaves nothing behind.

use std::collections::BTreeSet;
use std::thread;

use super::tools;
use crate::harness::{Program, Run, assert_contains, source};

#[track_caller]
fn assert_no_trace(run: &Run) {
    assert_eq!([run.sandbox.list("records"), run.sandbox.list("json")].concat(), [""; 0]);
}

#[test]
#[ignore = "needs bash, make, gcc and git"]
fn bash_make_gcc_and_git_are_unchanged() {
    let run = Program::at("bash").arg(source("hazards/everyday.sh")).run_unchanged();
    assert_contains(&run.stdout, "main 42");
    assert_eq!(run.stderr, "");
    assert_no_trace(&run);
}

/// These tests mostly wait, so all run at once.
#[test]
#[ignore = "needs TEST_SUITE_PYTHON"]
fn cpythons_own_tests_have_the_same_outcomes() {
    let outcomes = |module: &str, run: fn(&Program) -> Run| {
        let python = tools("TEST_SUITE_PYTHON").remove(0);
        let run = run(&python.arg("-B").arg(source("hazards/cpython_suite.py")).arg(module));
        assert_no_trace(&run);
        run.sandbox.read("outcomes.txt").lines().map(str::to_owned).collect::<BTreeSet<_>>()
    };
    thread::scope(|scope| {
        for module in ["test_ctypes", "test_threading", "test_subprocess", "test_os"] {
            scope.spawn(move || {
                let bare = scope.spawn(move || outcomes(module, Program::run_bare));
                let (watched, bare) = (outcomes(module, Program::run), bare.join().unwrap());
                assert!(bare.len() > 100, "{module}: {bare:?}");
                assert_eq!(Vec::from_iter(bare.symmetric_difference(&watched)), [""; 0], "{module}");
            });
        }
    });
}
