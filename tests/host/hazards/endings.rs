//! However the process ends, its status and output are its own, and its record opens.

use culeak_record::{Note, State};

use super::{counts, device_memory, hazard, library, record_of};
use crate::harness::{MIB, assert_contains};

#[test]
fn racy_exit_while_other_threads_allocate() {
    for from in ["main", "thread"] {
        let run = hazard("busy_exit.c", &[]).arg(from).status(7).run();
        assert_eq!((run.stdout.as_str(), counts(&run, "@kept"), run.exit_status), ("buffered", (1, 1), Some(7)));
    }
}

#[test]
fn racy_exit_from_a_signal_handler_that_interrupts_a_call() {
    let run = hazard("busy_exit.c", &[]).arg("signal").status(7).run();
    let record = record_of(&run);
    assert_eq!((run.stdout.as_str(), record.state), ("buffered", State::Exited(7)));
    assert!(record.sites.iter().any(|site| site.live.bytes == MIB));
    assert_contains(&run.stderr, "culeak");
}

#[test]
fn exit_from_a_constructor_reports() {
    let leaver = library("constructor.c", &[]);
    let linked = hazard("loads.c", &["-Wl,--no-as-needed", leaver.to_str().unwrap()]);
    for program in [linked, hazard("loads.c", &[]).arg(&leaver)] {
        let run = program.env("EXIT_WITH", "7").status(7).run_unchanged();
        assert_eq!((run.stdout.as_str(), counts(&run, "@kept"), run.exit_status), ("leaving", (1, 1), Some(7)));
    }
}

#[test]
fn an_ending_that_runs_no_handler_leaves_a_whole_record() {
    for (way, status) in [("_exit", 7), ("_Exit", 7), ("abort", -6), ("signal", -15)] {
        let run = hazard("abrupt_exit.c", &[]).arg(way).status(status).run_unchanged();
        let process = run.recorded().only();
        assert_eq!((counts(&process, "@kept"), process.exit_status), ((1, 1), (status > 0).then_some(status)), "{way}");
    }
}

#[test]
fn racy_a_kill_at_any_instant_leaves_a_record_that_opens() {
    let run = hazard("killed.c", &[]).run();
    assert_eq!(run.stdout.lines().count(), 16);
    for (pid, finished) in run.stdout.lines().map(|line| line.split_once(' ').unwrap()) {
        let (path, finished) = (run.sandbox.path(&format!("records/{pid}.culeak")), finished.parse().unwrap());
        if finished == 0 && !path.exists() {
            continue;
        }
        let record = culeak_record::open(&path).unwrap();
        assert!((finished..=finished + 1).contains(&device_memory(&record).1), "{pid}");
        assert!(!record.notes.iter().any(|note| matches!(note, Note::Damaged { .. })), "{:?}", record.notes);
        assert_eq!(record.state, State::Killed(None));
    }
}
