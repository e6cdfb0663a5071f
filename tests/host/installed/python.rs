//! Python's frames, and the ways in which a Python process ends.

use rustix::process::Signal;

use super::future_python::{newest, renumbered};
use super::tools;
use crate::harness::{MIB, Process, Program, Report, Run, assert_contains, assert_lacks, file_and_line, source};

/// The script, once with each layout of Python's frames.
fn pythons(script: &str) -> impl Iterator<Item = Program> {
    tools("TEST_FRAME_PYTHONS").into_iter().map(move |python| python.arg("-B").arg(source(script)))
}

fn each_frames_run(check: impl Fn(&Run)) {
    let future = newest().map(|python| renumbered(&python, |_| ()).arg(source("python/frames.py")));
    pythons("python/frames.py").chain(future).for_each(|python| check(&python.run()));
}

#[test]
#[ignore = "needs Python"]
fn frames_have_their_function_file_and_line_in_call_order() {
    each_frames_run(|run| {
        let site = run.site("device", "@inner");
        assert_eq!(site.functions("python"), ["inner", "outer", "<module>"]);
        assert!(site.depth_of("@inner") < site.depth_of("@outer") && site.passes("@module"));
        assert_eq!(run.site("device", "@next_line").live(), (1, 2 * MIB));
        assert_eq!(run.site("device", "@unicode").frame("@unicode").name(), "größe_计算_𠮷");
    });
}

#[test]
#[ignore = "needs Python"]
fn native_frames_stand_between_the_python_frames_that_they_join() {
    each_frames_run(|run| {
        let site = run.site("device", "@callback");
        let between = &site.stack[site.depth_of("@callback") + 1..site.depth_of("@sort")];
        assert!(between.iter().any(|frame| frame.name().contains("qsort")), "{site:#?}");
    });
}

#[test]
#[ignore = "needs Python"]
fn generators_and_coroutines_show_who_resumed_them() {
    each_frames_run(|run| {
        for resumer in ["@first_next", "@second_next"] {
            assert_eq!(run.site("device", resumer).functions("python"), ["batches", "consume", "<module>"]);
            assert!(run.site("device", resumer).passes("@generator"));
        }
        let coroutine = run.site("device", "@coroutine");
        assert!(coroutine.functions("python").starts_with(&["fetch", "serve"]) && coroutine.passes("@awaiter"));
    });
}

#[test]
#[ignore = "needs Python"]
fn a_constructor_is_called_straight_from_its_caller() {
    each_frames_run(|run| {
        let sites = run.sites_at("device", "@constructor");
        assert_eq!(sites.iter().map(|site| site.live_bytes).sum::<u64>(), 100 * MIB);
        for site in sites {
            assert_eq!(site.functions("python"), ["__init__", "build", "<module>"]);
            assert!(site.passes("@build"));
        }
    });
}

#[test]
#[ignore = "needs Python"]
fn each_thread_has_its_own_frames() {
    each_frames_run(|run| {
        for (place, size) in [("@left", MIB), ("@right", 2 * MIB)] {
            let sites = run.sites_at("device", place);
            assert_eq!(sites.iter().map(|site| site.live_bytes).sum::<u64>(), 500 * size, "{place}");
            assert!(sites.iter().all(|site| !site.functions("python").contains(&"<module>")), "{sites:#?}");
        }
    });
}

#[test]
#[ignore = "needs Python"]
fn code_at_a_reused_address_is_not_taken_for_the_old() {
    each_frames_run(|run| {
        for number in 0..40 {
            let name = format!("cell_{number}");
            let site = run.sites.iter().find(|site| site.functions("python").contains(&name.as_str())).expect(&name);
            let frame = site.stack.iter().find(|frame| frame.name() == name).unwrap();
            assert_eq!((frame.file.clone(), frame.line), (Some(format!("<cell {number}>")), Some(number + 1)));
            assert_eq!(site.total(), (1, (number as u64 + 1) * MIB));
        }
    });
}

#[track_caller]
fn check_ending(process: &Process) {
    assert_eq!(process.site("device", "@global").live(), (1, 3 * MIB));
    assert_eq!(process.site("device", "@dropped").live(), (0, 0));
    assert_eq!(process.errors(), [""; 0]);
}

fn signal_when_waiting(python: Program, signal: Signal) -> Run {
    python.arg("wait").status(-signal.as_raw()).run_while(|process, _| {
        process.wait_for("waiting");
        process.signal(signal);
    })
}

#[test]
#[ignore = "needs Python"]
fn what_shutdown_frees_is_still_live_and_no_leak() {
    for python in pythons("python/endings.py") {
        for run in [python.clone().arg("return").run(), python.arg("raise").status(1).run()] {
            assert_eq!(run.stdout, "freed\nfreed\n");
            check_ending(&run);
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn ctrl_c_still_gives_a_report() {
    for python in pythons("python/endings.py") {
        let run = signal_when_waiting(python, Signal::INT);
        assert_contains(&run.stderr, "KeyboardInterrupt");
        assert_eq!(run.stderr.lines().filter(|line| line.starts_with("culeak: ")).count(), 1);
        check_ending(&run);
    }
}

#[test]
#[ignore = "needs Python"]
fn the_record_is_true_after_a_kill_or_a_bare_exit() {
    for python in pythons("python/endings.py") {
        check_ending(&python.clone().arg("_exit").run().recorded().only());
        for signal in [Signal::TERM, Signal::KILL] {
            let process = signal_when_waiting(python.clone(), signal).recorded().only();
            assert_eq!(process.state, "killed");
            check_ending(&process);
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn forked_and_spawned_workers_each_get_their_own_record() {
    for python in pythons("python/workers.py") {
        for method in ["fork", "spawn"] {
            let report = python.clone().arg(method).run().recorded();
            let bytes_at = |process: &Process, place| -> u64 {
                process.sites_at("device", place).iter().map(|site| site.live_bytes / MIB).sum()
            };
            let mut held: Vec<_> =
                report.processes.iter().map(|p| (bytes_at(p, "@parent"), bytes_at(p, "@worker"))).collect();
            held.sort();
            assert_eq!(held, [(0, 2), (0, 3), (1, 0)], "{method}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn workers_that_are_terminated_are_clean_under_run_and_one_that_crashes_is_not() {
    let culeak = env!("CARGO_BIN_EXE_culeak");
    for python in std::env::split_paths(&std::env::var_os("TEST_PYTHONS").unwrap()) {
        let job = Program::at(culeak).arg("run").arg(python).arg("-B").arg(source("python/terminated.py"));
        for (job, outcome, count) in [(job.clone(), "clean", 6), (job.arg("crashes"), "unsure", 9)] {
            let run = job.run_bare();
            for report in
                [Report::parse(&run.sandbox.read(&format!("json/{}", run.sandbox.list("json")[0]))), run.recorded()]
            {
                assert_eq!((report.outcome.as_str(), report.processes.len()), (outcome, count));
            }
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn the_report_leads_with_the_line_that_kept_buffers_and_folds_the_interpreter() {
    for python in pythons("python/kept_buffers.py") {
        let run = python.run();
        assert!(run.names(run.only_finding("growth"), "@guilty"));
        assert_eq!((run.errors(), run.rules_at("@guilty")), (vec!["growth"], vec!["growth"]));
        let first_place = run.stderr.lines().find(|line| line.contains("-->")).unwrap();
        assert_contains(first_place, &format!("{} in main", file_and_line("python/kept_buffers.py", "@guilty")));
        assert_contains(&run.stderr, "take(2 * MiB)");
        assert_contains(&run.stderr, &file_and_line("python/kept_buffers.py", "@main"));
        assert_lacks(&run.stderr, "PyEval");
        assert_contains(&python.env("CULEAK_FRAMES", "all").run().stderr, "PyEval");
    }
}

#[test]
#[ignore = "needs a Python that the library does not know"]
fn an_unknown_python_gives_native_frames_and_one_note() {
    for python in tools("TEST_UNKNOWN_PYTHON") {
        check_native_only(python.arg("-B"));
    }
}

#[track_caller]
pub fn check_native_only(python: Program) {
    let run = python.arg(source("python/endings.py")).arg("return").run();
    let site = run.sites.iter().find(|site| site.kind == "device").unwrap();
    assert_eq!(site.live(), (1, 3 * MIB));
    assert_eq!(site.functions("python"), [""; 0]);
    assert!(site.functions("native").iter().any(|name| name.contains("PyEval")), "{site:#?}");
    assert_eq!(run.stderr.lines().filter(|line| line.contains("Python 3.")).count(), 1);
    assert_eq!(run.errors(), [""; 0]);
}
