//! A program that was built with a sanitizer starts, and gets no complaint that it would not get without us.

use crate::harness::{Program, assert_lacks};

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
