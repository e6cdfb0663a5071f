//! A signal handler may call `exit` whichever lock of ours its thread holds.

use super::{counts, hazard, library};
use crate::harness::{Program, Run};

fn interrupted(stretch: &str) -> Program {
    let plugins = ["-DFIRST", "-DSECOND"].map(|which| library("twin.c", &[which, "-Wl,-z,now,-z,relro"]));
    let program = hazard("interrupted.c", &["-rdynamic"]).arg(stretch).without_env("CULEAK_JSON").status(7);
    program.env("FIRST_PLUGIN", &plugins[0]).env("PLUGIN", &plugins[1])
}

/// The exit handler's free is either recorded, or owned up to. It is never taken for a leak.
#[track_caller]
fn assert_cleaned_up(run: &Run) {
    let process = run.recorded().only();
    assert_eq!((run.stdout.as_str(), process.exit_status), ("cleaned up", Some(7)));
    assert!(counts(&process, "@model") == (0, 1) || process.errors().contains(&"incomplete_record"));
    assert!(!process.rules_at("@model").contains(&"leak"));
}

#[test]
fn exit_in_the_middle_of_a_fork_loses_nothing() {
    let run = interrupted("fork").run();
    assert_cleaned_up(&run);
    assert_eq!(run.recorded().only().errors(), [""; 0]);
}

#[test]
fn racy_exit_at_any_instant_of_a_program_that_forks() {
    for _ in 0..5 {
        // libc's own locks may be held, so this exit handler loads nothing.
        assert_cleaned_up(&interrupted("any_instant").without_env("PLUGIN").run());
    }
}

#[test]
fn exit_while_the_heap_the_record_or_the_loader_is_locked() {
    for stretch in ["heap", "record", "loader"] {
        assert_cleaned_up(&interrupted(stretch).run());
    }
}

#[test]
fn an_exit_handler_can_join_a_thread_that_needs_the_lock() {
    std::thread::scope(|scope| {
        for stretch in ["fork", "heap", "record"] {
            scope.spawn(move || assert_cleaned_up(&interrupted(stretch).arg("join").run()));
        }
    });
}
