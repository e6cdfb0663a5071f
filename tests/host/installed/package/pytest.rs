use std::fs;

use super::{installed, script};
use crate::harness::{Program, assert_contains, assert_lacks, file_and_line};
use crate::installed::paths;

/// Without the library, which the plugin has to bring.
fn pytests(suite: &str) -> impl Iterator<Item = Program> {
    paths("TEST_PYTHONS").into_iter().map(move |python| {
        let pytest = installed(python).env("PYTEST_PLUGINS", "culeak.pytest_plugin").file("test_suite.py", suite);
        ["-m", "pytest", "-c", "/dev/null", "--rootdir=.", "--strict-markers"].iter().fold(pytest, Program::arg)
    })
}

fn suite() -> String {
    fs::read_to_string(script("suite.py")).unwrap()
}

fn failed(output: &str) -> Vec<&str> {
    let lines = output.lines().filter(|line| line.starts_with("FAILED") || line.starts_with("ERROR"));
    let mut names: Vec<_> = lines.map(|line| line.split("::").last().unwrap().split(' ').next().unwrap()).collect();
    names.sort();
    names
}

#[test]
#[ignore = "needs Python with pytest and pytest-xdist"]
fn only_the_tests_that_leak_fail_alone_or_with_workers() {
    let planted = file_and_line("python/package/suite.py", "@planted");
    for pytest in pytests(&suite()) {
        for workers in ["-n0", "-n2"] {
            let run = pytest.clone().arg("--culeak").arg(workers).status(1).run_bare();
            let leaking = ["4_kib", "into_a_fixture", "more_than_allowed", "with_a_bad_marker"];
            assert_eq!(failed(&run.stdout), leaking.map(|name| format!("test_leaks_{name}")));
            for words in [
                "culeak: this test keeps 4 KiB of GPU memory each time it runs",
                &format!("test_{planted} in test_leaks_4_kib: 1 buffer, 4 KiB"),
                "held by test_suite.history[…]",
                "held by the fixture model['log'][…]",
                "unexpected keyword argument 'allow'",
                "16 tests used CUDA: 3 leaked, 9 clean, 4 not checked",
                "test_cannot_be_repeated was not checked",
                "4 failed, 12 passed, 1 xfailed",
            ] {
                assert_contains(&run.stdout, words);
            }
            assert_lacks(&run.stdout, "state[");
            assert_eq!(run.stderr, "");
        }
    }
}

#[test]
#[ignore = "needs Python with pytest"]
fn what_pytest_keeps_for_its_report_is_no_leak_and_hides_none() {
    for pytest in pytests(&fs::read_to_string(script("reporting_suite.py")).unwrap()) {
        let said = pytest.arg("--culeak").status(1).run_bare().stdout;
        assert_lacks(&said, "FAILED test_suite.py::test_only_reports");
        assert_contains(&said, "used CUDA: 8 leaked, 6 clean");
        let blamed: Vec<_> = said.lines().filter(|line| line.contains("held by") || line.contains("holder")).collect();
        assert_eq!(blamed, ["  held by test_suite.history[…]"; 8]);
        // The first run's warnings are still shown.
        assert_contains(&said, "UserWarning: ('slow'");
    }
}

#[test]
#[ignore = "needs Python with pytest 9 and pytest-xdist"]
fn a_subtest_is_reported_once_and_its_failure_is_not_taken_for_a_leak() {
    let pytest = pytests(&fs::read_to_string(script("subtests_suite.py")).unwrap()).last().unwrap();
    for workers in ["-n0", "-n2"] {
        let said = pytest.clone().arg("--culeak").arg("-v").arg(workers).status(1).run_bare().stdout;
        let errors: Vec<_> = said.lines().filter(|line| line.starts_with("E ")).collect();
        assert_eq!(errors.len(), 2, "{errors:?}");
        assert_contains(&said, "4 tests used CUDA: 1 leaked, 0 clean, 3 not checked");
        assert_contains(&said, "test_passes_only_once was not checked");
        assert_contains(&said, "4 failed, 2 passed, 4 subtests passed");
    }
}

#[test]
#[ignore = "needs Python with pytest and pytest-xdist"]
fn it_says_when_no_test_used_cuda_and_is_silent_unless_asked() {
    for pytest in pytests(&suite()) {
        for workers in ["-n0", "-n2"] {
            let run = pytest.clone().arg("--culeak").arg(workers).arg("-kwithout_cuda").run_bare();
            assert_contains(&run.stdout, "culeak: no test used CUDA");
        }
        assert_lacks(&pytest.run_bare().stdout, "culeak:");
    }
}

#[test]
#[ignore = "needs Python with pytest"]
fn what_a_wider_fixture_prints_and_raises_at_its_end_is_still_reported() {
    let suite = "import pytest\n@pytest.fixture(scope='module')\ndef server():\n    yield\n    print('stop' + 'ping')\n    \
                 raise OSError('stuck')\ndef test_uses(server): pass\n";
    for pytest in pytests(suite) {
        let said = pytest.arg("--culeak").status(1).run_bare().stdout;
        for words in ["OSError: stuck", "Captured stdout teardown", "\nstopping\n", "1 passed, 1 error"] {
            assert_contains(&said, words);
        }
    }
}

#[test]
#[ignore = "needs Python with pytest"]
fn a_script_that_calls_pytest_is_not_run_twice() {
    let program = "import pytest; print('began'); exit(pytest.main(['-p', 'culeak.pytest_plugin', '--culeak']))";
    for python in paths("TEST_PYTHONS") {
        let run = installed(python).arg("-c").arg(program).status(4).run_bare();
        assert_eq!(run.stdout.matches("began").count(), 1);
        assert_contains(&run.stderr, "culeak run -- python");
    }
}
