//! Garbage told from leaks in Julia, and the search for holders.

use std::fs;

use super::{julias, paths, tools};
use crate::harness::{GIB, MIB, Program, Sandbox, assert_contains, assert_lacks, assert_within, source};

#[test]
#[ignore = "needs Julia"]
fn only_what_has_outlived_a_full_collection_is_an_error() {
    for julia in julias("julia/collector.jl") {
        for mode in ["leaks", "cleans_up"] {
            assert_eq!(julia.clone().arg(mode).run().complaints(), ["possible_growth"], "{mode}");
        }
        let run = julia.arg("leaks_and_collects").run();
        assert_eq!(run.complaints(), ["growth", "uncollected"]);
        assert!(run.names(run.only_finding("growth"), "@kept"));
        assert!(run.names(run.only_finding("uncollected"), "@garbage"));
        assert_within(run.only_finding("uncollected").number("bytes"), 700 * MIB..=800 * MIB);
        assert_contains(&run.stderr, "CUDA.unsafe_free!");
        assert_lacks(&run.stderr, "cuMemFree");
    }
}

#[test]
#[ignore = "needs Julia"]
fn a_retry_is_one_note_and_a_failure_under_a_lock_names_the_finalizers_and_the_limit() {
    for julia in julias("julia/capped.jl") {
        let run = julia.run();
        assert_eq!(run.only_finding("out_of_memory").severity, "note");
        assert_eq!(run.stderr.matches("for lack of memory").count(), 1);

        let run = julia.arg("locked").status(1).run();
        assert_eq!(run.errors(), ["out_of_memory"]);
        assert_eq!(run.only_finding("out_of_memory").number("limit_bytes"), 2 * GIB);
        assert_contains(&run.stderr, "no finalizer could free");
        assert_lacks(&run.stderr, "stop the growth");
    }
}

#[test]
#[ignore = "needs Julia"]
fn each_way_of_keeping_a_buffer_has_its_words_and_the_search_frees_nothing() {
    let script = source("julia/holders.jl");
    for julia in paths("TEST_JULIAS") {
        let run = Program::at(julia).arg(&script).env("CULEAK_HOLDERS", "1").run();
        assert_eq!(run.stdout, "", "the search ran the program's code");
        let text = fs::read_to_string(&script).unwrap();
        for (line, (_, wanted)) in text.lines().filter_map(|line| Some((line, line.split_once("  # ")?))) {
            let site = run.site("device", line);
            let holder = Some(wanted).filter(|&words| words != "unknown");
            let found = (site.holder.as_deref(), site.certain, site.live_count);
            assert_eq!(found, (holder, Some(holder.is_some()), 200), "{line}");
        }
    }
}

#[test]
#[ignore = "needs Julia"]
fn roots_that_are_no_variables_are_searched_and_what_is_not_reached_is_not_called_garbage() {
    for julia in tools("TEST_JULIAS") {
        let run = julia.arg(source("julia/hidden_roots.jl")).env("CULEAK_HOLDERS", "1").run();
        for (place, holder, is_certain) in [
            ("@let", Some("the cache of Main.remember[…]"), true),
            ("@async", Some("a local Vector[…]"), true),
            ("@spawned", Some("a local Vector[…]"), true),
            ("@atexit", Some("the closure of Base.atexit_hooks[…], through results[…]"), true),
            ("@raw", Some("raw addresses in Main.addresses[…]"), false),
            ("@logged", Some("raw addresses in Main.seen[…]"), false),
            ("@unseen", None, false),
        ] {
            let site = run.site("device", place);
            assert_eq!((site.holder.as_deref(), site.certain), (holder, Some(is_certain)), "{place}");
        }
        assert!(run.findings_of("uncollected").is_empty());
        assert!(run.names(run.only_finding("possible_growth"), "@unseen"));
        assert_lacks(&run.only_finding("possible_growth").advice, "--holders");
    }
}

#[test]
#[ignore = "needs Julia"]
fn what_the_collector_has_freed_is_still_garbage_under_the_search() {
    for julia in julias("julia/collector.jl") {
        let run = julia.arg("leaks_and_collects").env("CULEAK_HOLDERS", "1").run();
        assert_eq!(run.complaints(), ["growth", "uncollected"]);
        assert!(run.names(run.only_finding("uncollected"), "@garbage"));
    }
}

#[test]
#[ignore = "needs Julia"]
fn no_leaks_passes_garbage_and_fails_what_is_kept() {
    let file = Sandbox::new().culeak(&["julia"]).success().stdout;
    for julia in tools("TEST_JULIAS") {
        assert_eq!(julia.arg(source("julia/suite.jl")).file("culeak.jl", file.clone()).run().stdout, "passed\n");
    }
}
