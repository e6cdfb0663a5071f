//! Each shape is tried at many lengths and beside many amounts of healthy work, since those move the ticks.

use culeak_record::{Kind, SiteId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Verdict;
use crate::testing::{MIB, Program};

/// A program with a site to judge, and one for short-lived objects.
fn program() -> (Program, SiteId, SiteId) {
    let mut program = Program::new();
    let (judged, scratch) = (program.site(Kind::Device), program.site(Kind::Device));
    (program, judged, scratch)
}

fn growing(program: &Program) -> Vec<SiteId> {
    program.report().sites.iter().filter(|site| site.certain == Some(true)).map(|site| SiteId(site.id)).collect()
}

/// A fixed sequence that looks random.
fn scatter(step: u64, bound: u64) -> u64 {
    let mixed = (step + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) % bound
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_leak_grows(steps in 10..500_u64, work in 0..8_u64) {
        let (mut program, kept, scratch) = program();
        for _ in 0..steps {
            program.churn(scratch, work);
            program.make(kept, MIB);
        }
        prop_assert_eq!(growing(&program), [kept]);
    }

    #[test]
    fn a_leak_in_some_steps_grows(leaks in 10..80_u64, every in 2..12_u64) {
        let (mut program, kept, _) = program();
        for _ in 0..leaks {
            program.make(kept, MIB);
            program.churn(kept, every - 1);
        }
        prop_assert_eq!(growing(&program), [kept]);
    }

    #[test]
    fn a_leak_that_is_freed_at_the_end_grows(steps in 40..500_u64, work in 0..8_u64, percent_after in 0..12_u64) {
        let (mut program, kept, scratch) = program();
        for _ in 0..steps {
            program.churn(scratch, work);
            program.make(kept, MIB);
        }
        (0..steps).for_each(|_| program.free(kept, MIB));
        program.churn(scratch, steps * (work + 1) * percent_after / 100);
        prop_assert_eq!(growing(&program), [kept]);
    }

    #[test]
    fn a_leak_that_starts_late_grows(steps in 100..500_u64, work in 1..8_u64, percent_before in 20..68_u64) {
        let (mut program, kept, scratch) = program();
        for step in 0..steps {
            program.churn(scratch, work);
            if step * 100 >= steps * percent_before { program.make(kept, MIB) } else { program.churn(kept, 1) }
        }
        prop_assert_eq!(growing(&program), [kept]);
    }

    #[test]
    fn a_leak_that_stops_for_evaluation_grows(steps in 50..300_u64, work in 2..8_u64, percent_after in 10..80_u64) {
        let (mut program, kept, training) = program();
        let evaluation = program.site(Kind::Device);
        for _ in 0..steps {
            program.churn(training, work);
            program.make(kept, MIB);
        }
        program.churn(evaluation, steps * (work + 1) * percent_after / 100);
        prop_assert_eq!(growing(&program), [kept]);
    }

    #[test]
    fn a_step_per_epoch_grows(epochs in 6..20_u64, work in 100..400_u64, copies in 2..30_u64) {
        let (mut program, kept, scratch) = program();
        for _ in 0..epochs {
            program.churn(scratch, work);
            (0..copies).for_each(|_| program.make(kept, MIB));
        }
        prop_assert_eq!(growing(&program), [kept]);
    }

    #[test]
    fn a_tensor_that_gets_longer_grows(steps in 20..500_u64, work in 0..8_u64) {
        let (mut program, joined, scratch) = program();
        program.make(joined, MIB);
        for step in 1..steps {
            program.churn(scratch, work);
            program.make(joined, (step + 1) * MIB);
            program.free(joined, step * MIB);
        }
        prop_assert_eq!(growing(&program), [joined]);
    }

    #[test]
    fn a_leak_under_a_saw_tooth_grows(teeth in 10..40_u64, height in 5..60_u64) {
        let (mut program, kept, _) = program();
        for _ in 0..teeth {
            (0..=height).for_each(|_| program.make(kept, MIB));
            (0..height).for_each(|_| program.free(kept, MIB));
        }
        prop_assert_eq!(growing(&program), [kept]);
    }

    #[test]
    fn a_leak_over_many_stacks_is_one_finding(stacks in 40..120_u64, rounds in 1..4_u64, work in 0..4_u64) {
        let (mut program, _, scratch) = program();
        let site = |line| program.site_at(Kind::Device, "cudaMalloc", &["keep /p/a.cu:1", &format!("main /p/b.cu:{line}")]);
        let sites: Vec<SiteId> = (0..=stacks).map(site).collect();
        program.make(sites[0], 100 * MIB);
        for step in 0..stacks * rounds {
            program.churn(scratch, work);
            program.make(sites[1 + (step % stacks) as usize], MIB);
        }
        prop_assert_eq!(growing(&program), &sites[1..]);
        prop_assert_eq!(program.rules().iter().filter(|rule| **rule == crate::Rule::Growth).count(), 1);
    }

    #[test]
    fn loading_weights_is_steady(weights in 8..500_u64, percent_after in 30..500_u64) {
        let (mut program, kept, scratch) = program();
        (0..weights).for_each(|_| program.make(kept, MIB));
        program.churn(scratch, weights * percent_after / 100 + 1);
        prop_assert_eq!(growing(&program), []);
    }

    #[test]
    fn time_after_a_rise_is_no_evidence_unless_launches_went_uncounted(objects in 40..500_u64, is_format_1: bool) {
        let (mut program, kept, _) = program();
        (0..objects).for_each(|_| program.make(kept, MIB));
        (program.tail_seconds, program.is_format_1) = (60.0, is_format_1);
        prop_assert_eq!(growing(&program).is_empty(), is_format_1);
    }

    #[test]
    fn a_set_of_streams_is_not_growth(streams in 8..=24_u64) {
        let mut program = Program::new();
        let site = program.site(Kind::Stream);
        (0..streams).for_each(|_| program.make(site, 1));
        (0..streams).for_each(|_| program.free(site, 1));
        prop_assert_eq!(growing(&program), []);
    }

    #[test]
    fn a_bounded_buffer_is_steady(steps in 100..600_u64, work in 0..8_u64, percent_filling in 5..80_u64) {
        let (mut program, kept, scratch) = program();
        for step in 0..steps {
            program.churn(scratch, work);
            program.make(kept, MIB);
            if step * 100 >= steps * percent_filling {
                program.free(kept, MIB);
            }
        }
        prop_assert_eq!(growing(&program), []);
    }

    #[test]
    fn a_cache_filled_on_demand_is_steady(keys in 40..200_u64, passes in 5..10_u64, in_order: bool) {
        let (mut program, kept, scratch) = program();
        let mut cached = std::collections::HashSet::new();
        for step in 0..keys * passes {
            program.churn(scratch, 3);
            if cached.insert(if in_order { step % keys } else { scatter(step, keys) }) {
                program.make(kept, MIB);
            }
        }
        prop_assert_eq!(growing(&program), []);
    }

    #[test]
    fn a_saw_tooth_is_steady(teeth in 2..30_u64, height in 5..80_u64, work in 0..4_u64) {
        let (mut program, kept, scratch) = program();
        for _ in 0..teeth {
            for _ in 0..height {
                program.churn(scratch, work);
                program.make(kept, MIB);
            }
            (0..height).for_each(|_| program.free(kept, MIB));
        }
        prop_assert_eq!(growing(&program), []);
    }

    #[test]
    fn longer_batches_are_steady(steps in 20..400_u64, layers in 1..5_u64, outlives_its_step: bool) {
        let (mut program, batch, activations) = program();
        for step in 1..=steps {
            program.make(batch, step * MIB);
            if outlives_its_step && step > 1 {
                program.free(batch, (step - 1) * MIB);
            }
            (0..layers).for_each(|_| program.make(activations, step * MIB));
            (0..layers).for_each(|_| program.free(activations, step * MIB));
            if !outlives_its_step {
                program.free(batch, step * MIB);
            }
        }
        prop_assert_eq!(growing(&program), []);
    }

    #[test]
    fn a_key_value_cache_per_request_is_steady(requests in 3..40_u64, tokens in 10..60_u64, ascending: bool) {
        let (mut program, cache, scratch) = program();
        for request in 0..requests {
            let prompt = 1 + if ascending { request * 10 } else { scatter(request, 200) };
            program.make(cache, prompt * MIB);
            for length in prompt..prompt + tokens {
                program.churn(scratch, 2);
                program.make(cache, (length + 1) * MIB);
                program.free(cache, length * MIB);
            }
            program.free(cache, (prompt + tokens) * MIB);
        }
        prop_assert_eq!(growing(&program), []);
    }
}

#[test]
fn a_few_small_objects_are_no_leak() {
    let (mut program, kept, scratch) = program();
    for _ in 0..7 {
        program.churn(scratch, 20);
        program.make(kept, MIB);
    }
    let verdicts: Vec<Verdict> = program.report().sites.iter().map(|site| site.verdict).collect();
    assert_eq!(verdicts, [Verdict::Steady, Verdict::Freed]);
}

#[test]
fn a_slow_end_does_not_excuse_a_rise_that_ran_out_of_memory() {
    let (mut program, kept, _) = program();
    (0..50).for_each(|_| program.make(kept, MIB));
    program.fail(kept, MIB);
    (program.tail_seconds, program.is_format_1) = (60.0, true);
    assert_eq!(growing(&program), [kept]);
}

#[test]
fn the_key_value_cache_of_a_single_request_is_no_leak() {
    for (layers, grows) in [(1, true), (4, false)] {
        let (mut program, cache, scratch) = program();
        (0..layers).for_each(|_| program.make(cache, MIB));
        for length in 1..100 {
            for _ in 0..layers {
                program.churn(scratch, 3);
                program.make(cache, (length + 1) * MIB);
                program.free(cache, length * MIB);
            }
        }
        (0..layers).for_each(|_| program.free(cache, 100 * MIB));
        assert_eq!(growing(&program) == [cache], grows, "{layers} layers");
    }
}

#[test]
fn a_closed_pool_may_take_a_few_segments() {
    for (segments, bytes, grows) in [(12, MIB, false), (12, 100 * MIB, false), (100, MIB / 4, true)] {
        let mut program = Program::new();
        let pool = program.site_at(Kind::Device, "cuMemAlloc", &["tsl::BFCAllocator::Extend /usr/include/bfc.h:1"]);
        (0..segments).for_each(|_| program.make(pool, bytes));
        assert_eq!(growing(&program) == [pool], grows, "{segments} of {bytes} bytes");
    }
}
