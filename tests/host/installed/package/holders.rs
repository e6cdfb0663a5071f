use std::fs;

use super::{script, under_run, with_holders};
use crate::harness::{Program, assert_contains, assert_lacks, file_and_line};
use crate::installed::pytorch::torch_under_run;

/// Each line of the script that ends in a comment must get that comment as its holder.
fn check_comments(python: Program, name: &str) -> String {
    let run = python.run_bare();
    let (process, text) = (run.recorded().only(), fs::read_to_string(script(name)).unwrap());
    let mut checked = 0;
    for (line, (_, wanted)) in text.lines().filter_map(|line| Some((line, line.split_once("  # ")?))) {
        let sites = process.sites.iter().filter(|site| site.live_count > 7 && site.passes(line));
        let mut holders: Vec<_> = sites.map(|site| site.holder.as_deref().unwrap_or("unknown")).collect();
        holders.dedup();
        assert_eq!(holders, [wanted], "{line}");
        checked += 1;
    }
    assert!(checked > 5);
    assert_eq!(run.stdout, "", "the search ran the program's code");
    run.stderr
}

#[test]
#[ignore = "needs Python"]
fn each_way_of_keeping_an_array_has_its_words() {
    for python in with_holders("holders.py") {
        let report = check_comments(python.env("CULEAK_TOP", "30"), "holders.py");
        assert_contains(&report, "held by chain");
    }
}

#[test]
#[ignore = "needs Python"]
fn the_line_that_keeps_is_found_through_aliases_and_is_never_guessed() {
    let text = fs::read_to_string(script("keeping.py")).unwrap();
    for python in with_holders("keeping.py") {
        let run = python.env("CULEAK_TOP", "all").run_bare();
        let process = run.recorded().only();
        for name in text.lines().skip(1).filter_map(|line| Some(line.split_once("@made_")?.1)) {
            let line = text.lines().position(|line| line.split(' ').any(|word| word == format!("@kept_{name}")));
            let site = process.site("device", &format!("@made_{name}"));
            assert_eq!(site.kept_at["line"].as_u64(), line.map(|index| index as u64 + 1), "{name}");
        }
        assert!(process.names(process.finding("growth", "@made_first"), "@made_second"));
        assert_contains(&run.stderr, "`recorder.history` keeps buffers from 2 lines");
        assert_contains(&run.stderr, ", where they are made\n");
        assert_contains(&run.stderr, "no Python object reaches them");
        assert_contains(&run.stderr, "made by 128 threads or more that have ended");
        assert_contains(&run.stderr, "put there by one or more of keeping.py:");
        assert_contains(&run.stderr, "held by twice[…], and also by again[…][…]");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_waiting_coroutines_variable_is_a_holder_though_it_ends_as_garbage() {
    for python in with_holders("coroutines.py") {
        let run = python.run_bare();
        let process = run.recorded().only();
        assert_contains(&run.stderr, "held by serve(): replies[…]\n");
        let kept_at = file_and_line("python/package/coroutines.py", "@kept");
        assert_contains(&run.stderr, &format!("{kept_at} in serve, where they are kept"));
        assert_eq!(process.errors(), ["growth"]);
    }
}

#[test]
#[ignore = "needs Python"]
fn the_advised_suppression_of_the_line_that_keeps_hides_all_its_sites() {
    let kept_at = file_and_line("python/package/keeping.py", "@kept_second");
    for python in with_holders("keeping.py") {
        let run = python.file("known", format!("growth:{kept_at}$")).env("CULEAK_SUPPRESSIONS", "known").run_bare();
        assert_lacks(&run.stderr, "recorder.history");
        assert_lacks(&run.stderr, "matched nothing");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_container_that_states_a_limit_within_the_devices_size_is_only_filling() {
    for python in with_holders("bounded.py") {
        let process = python.run_bare().recorded().only();
        let verdicts = ["@recent", "@result", "@endless", "@key"].map(|mark| &process.site("device", mark).verdict);
        assert_eq!(verdicts, ["steady", "steady", "growing", "growing"]);
    }
}

#[test]
#[ignore = "needs Python"]
fn an_array_is_found_without_asking_its_interface_which_may_block() {
    for python in with_holders("interfaces.py") {
        check_comments(python, "interfaces.py");
    }
}

#[test]
#[ignore = "needs Python"]
fn keys_that_may_be_secrets_are_masked_and_ordinary_ones_are_not() {
    for python in with_holders("secret_keys.py") {
        let process = python.run_bare().recorded().only();
        assert_eq!(process.site("device", "sessions = ").holder.as_deref(), Some("sessions[…][…]"));
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn tensors_are_found_in_graphs_modules_and_gradients() {
    let report = check_comments(torch_under_run(&["--holders"]).arg(script("tensors.py")), "tensors.py");
    assert_contains(&report, "held by the autograd graph of total");
    assert_contains(&report, "keep that tensor's .detach()");
    assert_contains(&report, "through a view of 96 B, which holds on to all its 64 KiB");
}

#[test]
#[ignore = "needs Python and PyTorch"]
fn what_another_thread_is_freeing_or_changing_is_left_alone() {
    let plain = under_run("TEST_PYTHONS", &[]).into_iter().map(|python| (python, "dangling_field"));
    let with_torch = ["dying_gradient", "late_backward"].map(|case| (torch_under_run(&[]), case));
    for (python, case) in plain.chain(with_torch) {
        assert_lacks(&python.arg(script("midway.py")).arg(case).run_bare().stderr, "Traceback");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_local_list_is_caught_during_the_run_and_is_not_kept_alive() {
    for python in with_holders("local_list.py") {
        for mode in ["alone", "fork"] {
            let run = python.clone().arg(mode).run_bare();
            let process = run.recorded().only();
            assert_eq!(process.site("device", "@kept").live(), (0, 0));
            assert_contains(&run.stderr, "held by main(): outputs[…]");
        }
        // It ends once it has been told of the traceback. By then the list is garbage, but it was not while it grew.
        let process = python.arg("retry").run_bare().recorded().only();
        let holder = process.site("device", "logits = ").holder.as_deref();
        assert_eq!(holder, Some("the traceback of retry(): errors[…], through fail(): logits"));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_list_too_brief_for_a_search_brings_no_offer_of_the_flag_that_was_given() {
    for python in with_holders("brief_list.py") {
        let report = python.run_bare().stderr;
        // A slow machine leaves time for a search.
        assert!(report.contains("holder unknown") || report.contains("held by"), "{report}");
        assert_lacks(&report, "to see which variable");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_data_set_does_not_hide_a_long_list() {
    for python in with_holders("data_set.py") {
        assert_contains(&python.run_bare().stderr, "held by outputs[…]");
    }
}

#[test]
#[ignore = "needs Python"]
fn an_uncaught_exception_shows_the_variables_that_filled_the_device() {
    for python in with_holders("out_of_memory.py") {
        let run = python.status(1).run_bare();
        assert_contains(&run.stderr, "\nMemoryError\n");
        assert_contains(&run.stderr, "held by main(): cache[…], kept at out_of_memory.py:5)");
        assert_lacks(&run.stderr, "to see which variable");
    }
}

#[test]
#[ignore = "needs Python"]
fn without_the_flag_there_is_no_search_and_the_report_offers_one() {
    for python in under_run("TEST_PYTHONS", &[]) {
        let run = python.arg(script("out_of_memory.py")).status(1).run_bare();
        assert_eq!(run.recorded().only().site("device", "@holder").holder, None);
        assert_contains(&run.stderr, "culeak run --holders");
        assert_lacks(&run.stderr, "holder unknown");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_python_that_ignores_the_environment_gets_a_note() {
    for python in under_run("TEST_PYTHONS", &["--holders= Yes"]) {
        let run = python.arg("-EB").arg(crate::harness::source("python/kept_buffers.py")).run_bare();
        assert_contains(&run.stderr, "no holders were sought");
    }
}
