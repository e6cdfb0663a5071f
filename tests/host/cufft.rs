//! Plans, and what cuFFT allocates for them.

use crate::harness::{MIB, Program, assert_within};

/// Each needs a work area of 8 MiB more than the one before, starting at 16 MiB.
const LATER_PLANS: [&str; 10] =
    ["@1d", "@2d", "@3d", "@many", "@make_1d", "@make_2d", "@make_3d", "@make_many", "@make_many_64", "@xt"];

const CUFFT_OWN_BYTES: u64 = 6_967_984;

#[test]
fn every_way_to_make_a_plan_gives_one_plan_that_owns_its_work_area() {
    let run = Program::new("plans.c").run_unchanged();
    for (place, size) in LATER_PLANS.into_iter().zip(2..) {
        let plans = run.sites_at("fft_plan", place);
        let live = plans.iter().fold((0, 0), |sum, site| (sum.0 + site.live_count, sum.1 + site.live_bytes));
        assert_eq!(live, (1, size * 8 * MIB), "{place}");
        assert!(run.sites_at("device", place).iter().all(|site| site.live_bytes == 0), "{place} is counted twice");
        run.finding("leak", place);
    }
    assert_within(run.site("fft_plan", "@first").live_bytes, 8 * MIB..=8 * MIB + CUFFT_OWN_BYTES);
}

#[test]
fn a_reused_handle_is_a_new_plan() {
    let run = Program::new("plans.c").arg("destroy").run_unchanged();
    for place in LATER_PLANS {
        let plans = run.sites_at("fft_plan", place);
        assert_eq!(plans.iter().map(|site| site.total_count).sum::<u64>(), 1, "{place}");
        assert!(plans.iter().all(|site| site.live() == (0, 0)), "{place}");
    }
}

#[test]
fn what_outlives_a_plan_is_the_librarys_and_no_leak() {
    let run = Program::new("plans.c").arg("destroy").run();
    let own = run.sites.iter().filter(|site| site.role == "library");
    assert_eq!(own.map(|site| site.live_bytes).sum::<u64>(), CUFFT_OWN_BYTES);
    assert_eq!(run.complaints(), [""; 0]);
}

#[test]
fn one_forgotten_plan_among_equal_ones_is_found() {
    for cufft in ["-l:libcufft.so.11", "-l:libcufft.so.12"] {
        let run = Program::with_flags("forgotten_plan.c", &[cufft]).run();
        assert_within(run.site("fft_plan", "@first").live_bytes, 1_073_741_832..=1_090_000_000);
        let later = run.site("fft_plan", "@later");
        assert_eq!((later.total_count, later.live_count), (2, 0));
        run.finding("leak", "@first");
        assert_eq!(run.rules_at("@later"), [""; 0]);
    }
}

#[test]
fn a_plan_that_fails_adds_nothing() {
    let run = Program::new("forgotten_plan.c").arg("too_large").run();
    assert!(run.sites_at("fft_plan", "@too_large").iter().all(|site| site.total() == (0, 0)));
    assert_eq!(run.rules_at("@too_large"), ["out_of_memory"]);
}
