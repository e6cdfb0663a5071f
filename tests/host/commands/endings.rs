//! An ending after which something went unjudged is not clean.

use super::support::{causes, json, run};
use crate::harness::{GIB, Program, Report, Sandbox, assert_contains, assert_lacks, compile, file_and_line};

const ENDING: &str = "commands/ending.c";

struct Ended {
    sandbox: Sandbox,
    status: i32,
    text: String,
    report: Report,
}

/// In the script, `$0` is the program. The shell stays as its parent, and succeeds.
fn below_a_shell(script: &str) -> Ended {
    let (sandbox, program, script) = (Sandbox::new(), compile(ENDING, &[]), format!("{script}; true"));
    let flags = ["--error-exitcode", "3", "--fail-on", "unsure", "sh", "-c", &script, program.to_str().unwrap()];
    let output = sandbox.output(&mut run(&sandbox, &flags));
    Ended { status: output.status, text: output.stderr, report: json(&sandbox), sandbox }
}

#[test]
fn a_descendant_that_died_of_a_fault_is_not_clean_now_or_later() {
    for (signal, name) in [(11, "SIGSEGV"), (7, "SIGBUS"), (4, "SIGILL"), (8, "SIGFPE"), (6, "SIGABRT")] {
        let ended = below_a_shell(&format!(r#"TIDY=1 "$0" signal {signal}"#));
        for report in [&ended.report, &ended.sandbox.recorded()] {
            assert_eq!((report.outcome.as_str(), causes(report)), ("unsure", vec![("warning", "crashed")]));
        }
        assert_eq!(ended.status, 3);
        assert_contains(&ended.text, &format!("died of {name}"));
    }
}

#[test]
fn a_command_that_died_of_a_fault_is_not_clean_with_or_without_a_record() {
    let program = compile(ENDING, &[]);
    for script in [r#"exec "$0" signal 6"#, r#""$0"; exec "$0" before_cuda"#] {
        let sandbox = Sandbox::new();
        let output = sandbox.output(run(&sandbox, &["sh", "-c", script, program.to_str().unwrap()]).env("TIDY", "1"));
        assert_eq!((output.status, causes(&json(&sandbox))), (-6, vec![("warning", "crashed")]));
        assert_eq!(causes(&sandbox.recorded()), [("warning", "crashed")]);
    }
}

#[test]
fn each_way_to_wait_gives_its_answer_and_tells_of_the_crash() {
    for call in ["wait", "waitpid", "wait3", "wait4", "waitid", "null"] {
        let ended = below_a_shell(&format!(r#"TIDY=1 "$0" child {call}"#));
        assert_contains(&ended.text, "died of SIGBUS");
        assert_eq!(ended.report.only().exit_status, Some(0), "{call}");
    }
}

#[test]
fn a_kill_that_nobody_saw_is_unsure() {
    let run = Program::new(ENDING).arg("signal").arg("11").env("TIDY", "1").status(-11).run();
    let output = run.sandbox.culeak(&["report", "--error-exitcode", "3", "--fail-on", "unsure"]);
    assert_eq!(output.status, 3);
    assert_contains(&output.stdout, "No errors, but the end of 1 process was not seen.");
}

#[test]
fn what_a_native_program_had_when_it_was_terminated_is_shown_and_not_called_a_leak() {
    let ended = below_a_shell(r#""$0" signal 15"#);
    assert_eq!((ended.status, ended.report.outcome.as_str()), (3, "unsure"));
    assert_eq!(
        (causes(&ended.report), ended.report.findings[0].number("bytes")),
        (vec![("warning", "cut_short")], GIB)
    );
    assert_contains(&ended.text, &file_and_line(ENDING, "@live"));
    assert_eq!(below_a_shell(r#"TIDY=1 "$0" signal 15"#).report.outcome, "clean");
}

/// It is a `leak` where the kernel tells how the process went on to exit.
#[test]
fn what_is_live_at_an_exec_or_a_raw_exit_is_shown() {
    for way in ["exec true", "syscall"] {
        let ended = below_a_shell(&format!(r#""$0" {way}"#));
        assert_eq!((ended.status, ended.report.findings[0].number("bytes")), (3, GIB));
        assert_contains(&ended.text, &file_and_line(ENDING, "@live"));
        assert_lacks(&ended.text, "No leaks found");
    }
}

#[test]
fn quick_exit_is_an_exit_whose_handlers_count() {
    let process = below_a_shell(r#""$0" quick_exit"#).report.only();
    assert_eq!((process.exit_status, process.finding("leak", "@live").number("bytes")), (Some(5), GIB));
    assert_eq!(below_a_shell(r#"TIDY=1 "$0" quick_exit"#).report.outcome, "clean");
    let run = Program::new(ENDING).arg("quick_exit").status(5).run_unchanged();
    assert_eq!(run.recorded().only().errors(), ["leak"]);
}
