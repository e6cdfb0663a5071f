//! Help, completions and pipes.

use std::io;

use crate::harness::{Program, Sandbox, assert_contains};

#[test]
fn every_command_has_an_example() {
    let sandbox = Sandbox::new();
    for name in ["demo", "run", "report", "list", "top", "snapshot", "diff", "completions", "lib"] {
        let help = sandbox.culeak(&[name, "--help"]).success().stdout;
        assert_contains(help.split_once("\nExample").unwrap().1, &format!("culeak {name}"));
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("script"), sandbox.culeak(&["completions", "bash"]).success().stdout).unwrap();
    let complete =
        r#". ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _culeak culeak "${!#}" ""; echo "$COMPREPLY""#;
    let answer = |words: &[&str]| {
        sandbox.output(sandbox.command("bash").args(["-c", complete, "bash", "culeak"]).args(words)).stdout
    };
    assert_eq!([answer(&["sn"]), answer(&["report", "--min"])], ["snapshot\n", "--min-size\n"]);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Program::new("missing_free.c").run().sandbox;
    for args in
        [&["report"][..], &["list"], &["diff", "records", "records"], &["completions", "zsh"], &["lib"], &["--help"]]
    {
        let (_, closed) = io::pipe().unwrap();
        let output = sandbox.culeak_command().args(args).stdout(closed).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}: {output:?}");
    }
}
