//! `python -m culeak`.

use rustix::process::Signal;

use super::{CULEAK, installed};
use crate::harness::{Program, Sandbox, assert_contains, assert_lacks};
use crate::installed::paths;

fn modules() -> impl Iterator<Item = Program> {
    paths("TEST_PYTHONS").into_iter().map(|python| installed(python).arg("-m").arg("culeak"))
}

#[test]
#[ignore = "needs Python"]
fn it_prints_and_ends_as_the_command_does() {
    let look_around = "grep -E 'Sig(Ign|Blk)' /proc/self/status; echo \"$LC_CTYPE|$1|\"; exit 7";
    let cases = [
        (&["--help"][..], 0),
        (&["--no-such-flag"], 2),
        (&["run", "--report=none", "--", "sh", "-c", look_around, "sh", "two words"], 7),
    ];
    for (arguments, status) in cases {
        let run = |program: Program| arguments.iter().fold(program.without_env("LANG"), Program::arg).status(status);
        let wanted = run(installed(CULEAK)).run_bare();
        for module in modules() {
            let got = run(module).run_bare();
            assert_eq!((&got.stdout, &got.stderr), (&wanted.stdout, &wanted.stderr));
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn a_signal_reaches_the_program_that_it_runs() {
    let program = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.01; done";
    for module in modules() {
        let module = ["run", "--", "sh", "-c", program].iter().fold(module, Program::arg).status(9);
        module.run_in(Sandbox::new().into(), None, |started, _| {
            started.wait_for("ready");
            started.signal(Signal::TERM);
        });
    }
}

#[test]
#[ignore = "needs Python"]
fn without_the_command_it_says_so() {
    for module in modules() {
        let said = module.env("PATH", "/nowhere").status(127).run_bare().stderr;
        assert_contains(&said, "the culeak command is neither beside its Python package nor on PATH");
        assert_lacks(&said, "Traceback");
    }
}
