use super::{installed, script, under_run};
use crate::harness::{assert_contains, file_and_line};
use crate::installed::paths;

#[test]
#[ignore = "needs Python"]
fn a_block_that_keeps_memory_raises_with_its_line_and_holder() {
    for python in [&[][..], &["--holders"]].into_iter().flat_map(|flags| under_run("TEST_PYTHONS", flags)) {
        let said = python.arg(script("blocks.py")).run_bare().stdout;
        assert!(said.starts_with("this block kept 3 MiB of GPU memory\n"), "{said}");
        assert_contains(&said, &file_and_line("python/package/blocks.py", "@kept"));
        assert_contains(&said, "3 buffers, 3 MiB\n    history.append(Array(1 << 20))\n  held by history[…]");
    }
}

#[test]
#[ignore = "needs Python"]
fn without_the_library_the_error_says_how_to_start() {
    for python in paths("TEST_PYTHONS") {
        for call in ["with culeak.no_leaks(): print('ran')", "culeak.report()"] {
            let run = installed(&python).arg("-c").arg(format!("import culeak\n{call}")).status(1).run_bare();
            assert_contains(&run.stderr, "NotLoadedError: culeak's library is not in this process");
            assert_contains(&run.stderr, "culeak run -- python");
            assert_eq!(run.stdout, "");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn a_suppressed_line_is_no_leak() {
    let program = "import culeak, simarray\nwith culeak.no_leaks(): kept = simarray.Array()";
    for (rule, status) in [("leak:simarray.py", 0), ("leak:other.py", 1)] {
        for python in under_run("TEST_PYTHONS", &["--suppressions", "known.txt"]) {
            python.file("known.txt", rule).arg("-c").arg(program).status(status).run_bare();
        }
    }
}
