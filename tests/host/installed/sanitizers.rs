//! A program that was built with a sanitizer starts, and gets no complaint that it would not get without us.

use crate::harness::{Program, assert_lacks, compile};

#[test]
#[ignore = "needs the compiler's sanitizers"]
fn sanitized_programs_are_unchanged_and_watched() {
    for sanitizer in ["address", "leak", "thread", "undefined"] {
        let program = Program::with_flags("hazards/contention.c", &[&format!("-fsanitize={sanitizer}")]);
        // ThreadSanitizer cannot see the simulated driver's locks either.
        let run = program.file("known", "race:libcuda.so\n").env("TSAN_OPTIONS", "suppressions=known").run_unchanged();
        assert_lacks(&run.stderr, "Sanitizer");
        assert_eq!(run.site("device", "@traded").total_count, 80_000, "{sanitizer}");
    }
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_finds_nothing_in_the_library() {
    let programs =
        ["missing_free.c", "plans.c", "hazards/handed_address.c", "hazards/family.c"].map(|name| compile(name, &[]));
    for path in programs.into_iter().chain([compile("late_runtime_free.cpp", &["-lcudart"])]) {
        let program = Program::at("valgrind").arg("--quiet").arg("--error-exitcode=9").arg(path);
        let run = program.without_env("CULEAK_JSON").run();
        assert_lacks(&run.stderr, "==");
        assert!(!run.sandbox.list("records").is_empty());
    }
}
