//! Growth told from steady state. Each program frees everything at its very end.

use crate::harness::{Program, assert_contains};

#[test]
fn every_shape_of_leak_is_one_finding() {
    for shape in ["steadily", "late", "until_evaluation", "per_epoch", "lengthening", "many_stacks"] {
        let run = Program::new("growth.c").arg(shape).run();
        assert_eq!(run.complaints(), ["growth"], "{shape}");
        let finding = run.only_finding("growth");
        assert!(run.names(finding, "@suspect") && !run.names(finding, "@activation"), "{shape}");
        assert!(finding.data["bytes_per_second"].as_f64().unwrap() > 0.0);
        assert_eq!(run.site("device", "@activation").verdict, "freed");
    }
}

#[test]
fn no_healthy_shape_is_a_finding() {
    for shape in ["weights", "filled_cache", "saw_tooth", "longer_batches", "few"] {
        let run = Program::new("growth.c").arg(shape).run();
        assert_eq!(run.complaints(), [""; 0], "{shape}");
        assert!(run.sites.iter().all(|site| site.verdict != "growing"), "{shape}");
    }
}

#[test]
fn work_after_a_rise_shows_it_to_be_set_up_and_time_does_not() {
    for (then, complaints) in [("launches", &[][..]), ("fills", &[]), ("copies", &[]), ("sleeps", &["growth"])] {
        assert_eq!(Program::new("set_up.c").arg(then).run().complaints(), complaints, "{then}");
    }
}

#[test]
fn what_kernels_come_back_to_is_no_leak() {
    let uses = [("often", &[][..]), ("packed", &[]), ("once", &["possible_growth"]), ("only_the_first", &["growth"])];
    for (how, complaints) in uses {
        assert_eq!(Program::new("reuse.c").arg(how).run().complaints(), complaints, "{how}");
    }
}

#[test]
fn every_way_of_using_an_object_counts() {
    let ways = ["views", "copies", "rectangles", "graphs"].map(|way| (way, "device", "@buffer"));
    let of_handles = [("plans", "fft_plan", "@plan"), ("communicators", "handle", "@communicator")];
    for (way, kind, place) in ways.into_iter().chain(of_handles) {
        let program = Program::new("uses.c").arg(way);
        let used = program.run().recorded().only();
        let site = used.site(kind, place);
        assert!(
            site.reasons.contains(&"read_again".into()) && site.unused_bytes == Some(0),
            "{way}: {:?}",
            site.reasons
        );
        let forgotten = program.arg("never").run().recorded().only();
        let site = forgotten.site(kind, place);
        assert_eq!((site.certain, &site.reasons[..]), (Some(true), &["unused".to_owned()][..]), "{way}");
        assert_eq!(site.unused_bytes, Some(site.live_bytes), "{way}");
    }
}

#[test]
fn what_a_table_of_pointers_leads_to_is_never_called_unused() {
    let process = Program::new("uses.c").arg("table").run().recorded().only();
    let site = process.site("device", "@buffer");
    assert_eq!((site.certain, &site.reasons[..]), (Some(false), &["use_unknown".to_owned()][..]));
}

#[test]
fn arguments_are_read_beside_a_log_callback() {
    assert_eq!(Program::new("reuse.c").arg("beside_a_log_callback").run().complaints(), [""; 0]);
}

#[test]
fn a_leak_in_the_last_hundredth_of_a_run_is_found_with_the_time_that_is_left() {
    let run = Program::new("growth.c").arg("at_the_very_end").run();
    let finding = run.only_finding("growth");
    assert!(run.names(finding, "@suspect") && finding.data["seconds_until_full"].as_f64().unwrap() > 0.0);
    assert_eq!(run.site("device", "@suspect").certain, Some(true));
}

#[test]
fn a_doubt_gives_a_warning_that_says_what_would_decide_and_that_a_suppression_of_growth_hides() {
    let program = Program::new("growth.c").arg("keys_and_values");
    let run = program.run();
    assert_eq!((run.complaints(), run.site("device", "@suspect").certain), (vec!["possible_growth"], Some(false)));
    assert_contains(&run.only_finding("possible_growth").advice, "to decide, run a second sequence");
    let suppressed = program.file("meant.txt", "growth:keep").env("CULEAK_SUPPRESSIONS", "meant.txt").run();
    assert_eq!(suppressed.complaints(), [""; 0]);
}

#[test]
fn the_gauge_for_alerts_is_on_only_for_growth_that_is_not_suppressed() {
    for (shape, suppression, is_on) in
        [("steadily", "", true), ("steadily", "growth:keep", false), ("keys_and_values", "", false)]
    {
        let sandbox = Program::new("growth.c").arg(shape).file("meant.txt", suppression).run().sandbox;
        let metrics =
            sandbox.culeak(&["report", "--format", "prometheus", "--suppressions", "meant.txt"]).success().stdout;
        let mut gauges = metrics.lines().filter(|line| line.starts_with("culeak_place_growing"));
        assert_eq!(gauges.any(|line| line.ends_with(" 1")), is_on, "{shape} {suppression}");
    }
}

#[test]
fn where_arguments_cannot_be_read_the_report_says_so_and_does_not_guess() {
    let run = Program::new("reuse.c").arg("often").env("CUDA_LOG_FILE", "errors").run();
    assert_eq!(run.complaints(), ["possible_growth"]);
    assert_contains(
        &run.stderr,
        "kernels' arguments were not read, since asking for them would write to CUDA_LOG_FILE",
    );
}
