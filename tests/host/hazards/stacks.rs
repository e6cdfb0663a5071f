//! Stacks that are tiny, huge or full of junk, and ways of leaving our frames without returning.

use super::{counts, hazard, library};
use crate::harness::{KIB, MIB, assert_contains};

#[test]
fn the_first_call_and_the_exit_fit_in_16_kib() {
    for stack in ["thread", "coroutine"] {
        let run = hazard("small_stack.c", &[]).arg(stack).arg(library("twin.c", &[])).status(7).run_unchanged();
        assert_eq!((counts(&run, "@kept"), counts(&run, "@first")), ((1, 1), (1, 1)), "{stack}");
        assert_contains(&run.stderr, "small_stack.c");
    }
}

#[test]
fn junk_frame_pointers_on_a_coroutine_are_harmless() {
    for flags in ["-fomit-frame-pointer", "-fno-omit-frame-pointer"] {
        let run = hazard("junk_frames.c", &[flags]).run_unchanged();
        let innermost = run.sites.iter().filter(|site| site.stack[0].is_at("@kept"));
        assert_eq!((innermost.map(|site| site.live_count).sum::<u64>(), counts(&run, "@home")), (124, (1, 1)));
    }
}

#[test]
fn a_stack_of_50_000_frames_is_cut_to_the_depth() {
    for depth in [128, 1000] {
        let run = hazard("deep_stack.c", &[]).env("CULEAK_DEPTH", depth.to_string()).run();
        let site = run.site("device", "@kept");
        assert_eq!((site.live(), site.stack.len()), ((100, 100 * KIB), depth));
    }
}

#[test]
fn exceptions_longjmp_and_pthread_exit_cross_our_frames() {
    for way in ["throw", "longjmp", "pthread_exit"] {
        let run = hazard("escapes.cpp", &[]).arg(way).run_unchanged();
        let found = ["@after", "@deeper"].map(|place| run.site("device", place).live());
        assert_eq!((found, run.site("fft_plan", "@plan").live_count), ([(2, 2 * MIB); 2], 1), "{way}");
    }
}
