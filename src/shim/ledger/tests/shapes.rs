//! Plays shapes of growth to the ledger, and judges the record. Each is tried at many lengths and beside many amounts of healthy
//! work, since those move the ticks.

use std::collections::VecDeque;

use culeak_report::{ProcessReport, Reason, Rule, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::replay::{Event, Stream, StreamFrame, StreamSite};

const MIB: u64 = 1 << 20;
/// Enough for any pile that is in doubt to be worth a warning.
const LARGE: u64 = 100 * MIB;
const KEPT: usize = 0;
const SCRATCH: usize = 1;
const OTHER: usize = 2;

struct Script {
    stream: Stream,
    made: u64,
}

impl Script {
    fn new() -> Self {
        let mut script = Self { stream: Stream { exit_status: Some(0), ..Stream::default() }, made: 0 };
        for line in [KEPT, SCRATCH, OTHER] {
            script.site(&[line]);
        }
        script
    }

    /// The lines of its stack, innermost first.
    fn site(&mut self, lines: &[usize]) -> usize {
        let Stream { frames, sites, .. } = &mut self.stream;
        let stack = Vec::from_iter(frames.len()..frames.len() + lines.len());
        let frame = |&line| StreamFrame {
            file: Some("/corpus/a.py".into()),
            line: Some(line as u32 + 1),
            ..Default::default()
        };
        frames.extend(lines.iter().map(frame));
        sites.push(StreamSite { kind: "device".into(), role: "program".into(), api: "cudaMalloc".into(), stack });
        sites.len() - 1
    }

    /// A kernel fills it.
    fn make(&mut self, site: usize, bytes: u64) -> u64 {
        self.stream.events.push(Event::Make(site, bytes));
        self.made += 1;
        self.launch(&[self.made]);
        self.made
    }

    fn launch(&mut self, objects: &[u64]) {
        self.stream.events.extend([Event::Work(1), Event::Use(objects.into())]);
    }

    fn free(&mut self, object: u64) {
        self.stream.events.push(Event::Free(self.made - object));
    }

    fn churn(&mut self, site: usize, times: u64) {
        for _ in 0..times {
            let object = self.make(site, MIB);
            self.free(object);
        }
    }

    /// A loop that keeps an object in each step.
    fn keep(&mut self, steps: u64, work: u64, bytes: u64) -> Vec<u64> {
        let step = |_| {
            self.churn(SCRATCH, work);
            self.make(KEPT, bytes)
        };
        (0..steps).map(step).collect()
    }

    fn rules(&self) -> Vec<Rule> {
        self.report().findings.iter().map(|finding| finding.rule).collect()
    }

    /// The one finding, which must be at the kept line, with its first reason.
    fn verdict(&self) -> Option<(Rule, Reason)> {
        let report = self.report();
        let [finding] = &report.findings[..] else { return None };
        let site = report.site(finding.sites[0]).filter(|site| site.id == KEPT as u32)?;
        Some((finding.rule, site.reasons[0]))
    }

    fn report(&self) -> ProcessReport {
        self.stream.report()
    }
}

/// A fixed sequence that looks random.
fn scatter(step: u64, bound: usize) -> usize {
    let mixed = (step + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize % bound
}

const UNUSED: Option<(Rule, Reason)> = Some((Rule::Growth, Reason::Unused));

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_leak_grows(steps in 10..500_u64, work in 0..8_u64) {
        let mut script = Script::new();
        script.keep(steps, work, MIB);
        prop_assert_eq!(script.verdict(), UNUSED);
    }

    #[test]
    fn a_leak_in_some_steps_grows(leaks in 10..80_u64, every in 2..12_u64) {
        let mut script = Script::new();
        for _ in 0..leaks {
            script.make(KEPT, MIB);
            script.churn(KEPT, every - 1);
        }
        prop_assert_eq!(script.verdict(), UNUSED);
    }

    #[test]
    fn a_leak_that_is_freed_at_the_end_grows(steps in 40..500_u64, work in 1..8_u64, percent_after in 0..300_u64) {
        let mut script = Script::new();
        script.keep(steps, work, MIB).into_iter().for_each(|object| script.free(object));
        script.churn(SCRATCH, steps * (work + 1) * percent_after / 100);
        prop_assert_eq!(script.verdict(), UNUSED);
    }

    #[test]
    fn a_leak_grows_whenever_it_comes(before in 0..5000_u64, steps in 100..500_u64, work in 1..8_u64, after in 0..5000_u64) {
        let mut script = Script::new();
        for step in 0..before + steps + after {
            script.churn(SCRATCH, work);
            if (before..before + steps).contains(&step) { script.make(KEPT, MIB); } else { script.churn(KEPT, 1) }
        }
        prop_assert_eq!(script.verdict(), UNUSED);
    }

    #[test]
    fn a_leak_that_stops_for_evaluation_grows(steps in 50..300_u64, work in 2..8_u64, percent_after in 10..600_u64) {
        let mut script = Script::new();
        script.keep(steps, work, MIB);
        script.churn(OTHER, steps * (work + 1) * percent_after / 100);
        prop_assert_eq!(script.verdict(), UNUSED);
    }

    #[test]
    fn a_step_for_each_epoch_grows(epochs in 4..20_u64, work in 100..400_u64, copies in 1..30_u64) {
        let mut script = Script::new();
        for _ in 0..epochs {
            script.churn(SCRATCH, work);
            script.keep(copies, 0, LARGE);
        }
        prop_assert_eq!(script.verdict(), UNUSED);
    }

    #[test]
    fn stages_that_each_serve_the_next_grow(stages in 4..20_u64, work in 20..400_u64) {
        let (mut script, mut earlier) = (Script::new(), 0);
        for _ in 0..stages {
            let stage = script.make(KEPT, LARGE);
            script.launch(&[earlier, stage]);
            (0..work).for_each(|_| script.launch(&[stage]));
            earlier = stage;
        }
        prop_assert_eq!(script.verdict(), UNUSED);
    }

    #[test]
    fn a_history_that_is_read_at_each_step_grows(steps in 40..300_u64, in_one_launch: bool) {
        let (mut script, mut all) = (Script::new(), Vec::new());
        for _ in 0..steps {
            all.extend(script.keep(1, 3, MIB));
            if in_one_launch { script.launch(&all) } else { all.iter().for_each(|&one| script.launch(&[one])) }
        }
        prop_assert_eq!(script.verdict(), Some((Rule::Growth, Reason::Reread)));
    }

    #[test]
    fn a_history_that_is_read_at_each_epoch_grows(epochs in 3..20_u64, steps in 20..100_u64) {
        let (mut script, mut all) = (Script::new(), Vec::new());
        for _ in 0..epochs {
            all.extend(script.keep(steps, 3, MIB));
            script.launch(&all);
        }
        prop_assert_eq!(script.verdict(), Some((Rule::Growth, Reason::Reread)));
    }

    #[test]
    fn a_queue_that_falls_behind_grows(steps in 200..900_u64, served_of_ten in 6..10_u64) {
        let (mut script, mut queue) = (Script::new(), VecDeque::new());
        for step in 0..steps {
            queue.extend(script.keep(1, 3, MIB));
            if let Some(oldest) = queue.pop_front_if(|_| step % 10 < served_of_ten) {
                script.launch(&[oldest]);
                script.free(oldest);
            }
        }
        prop_assert_eq!(script.verdict(), Some((Rule::Growth, Reason::Waits)));
    }

    #[test]
    fn a_tensor_that_gets_longer_grows(steps in 20..500_u64, work in 0..8_u64) {
        let mut script = Script::new();
        let mut joined = script.make(KEPT, MIB);
        for step in 2..=steps {
            script.churn(SCRATCH, work);
            let longer = script.make(KEPT, step * MIB);
            script.free(std::mem::replace(&mut joined, longer));
        }
        prop_assert_eq!(script.verdict(), Some((Rule::Growth, Reason::Lengthens)));
    }

    #[test]
    fn a_leak_under_a_saw_tooth_grows(teeth in 10..40_u64, height in 5..60_u64) {
        let mut script = Script::new();
        for _ in 0..teeth {
            script.keep(height + 1, 0, MIB).into_iter().skip(1).for_each(|object| script.free(object));
        }
        prop_assert_eq!(script.rules(), [Rule::Growth]);
    }

    #[test]
    fn a_leak_over_many_stacks_is_one_finding(stacks in 40..120_usize, rounds in 1..4_usize, work in 0..4_u64) {
        let mut script = Script::new();
        let sites: Vec<usize> = (0..=stacks).map(|caller| script.site(&[KEPT, 10 + caller])).collect();
        script.make(sites[0], LARGE);
        for step in 0..stacks * rounds {
            script.churn(SCRATCH, work);
            script.make(sites[1 + step % stacks], MIB);
        }
        let growing = script.report().sites.into_iter().filter(|site| site.certain == Some(true));
        prop_assert_eq!(Vec::from_iter(growing.map(|site| site.id as usize)), &sites[1..]);
        prop_assert_eq!(script.rules(), [Rule::Growth]);
    }

    #[test]
    fn results_that_are_gathered_are_a_warning(steps in 20..500_u64, work in 3..8_u64, percent_after in 0..200_u64) {
        let mut script = Script::new();
        let results = script.keep(steps, work, LARGE);
        script.launch(&results);
        script.churn(OTHER, steps * (work + 1) * percent_after / 100);
        prop_assert_eq!(script.verdict(), Some((Rule::PossibleGrowth, Reason::UsedOnce)));
    }

    #[test]
    fn a_buffer_that_is_sampled_while_it_fills_is_a_warning(steps in 200..600_u64, batch in 8..64_u64, percent_before in 0..15_u64) {
        let (mut script, mut all) = (Script::new(), Vec::new());
        for step in 0..steps {
            all.extend(script.keep(1, 3, LARGE));
            if step * 100 >= steps * percent_before {
                script.launch(&Vec::from_iter((0..batch).map(|draw| all[scatter(step * batch + draw, all.len())])));
            }
        }
        prop_assert_eq!(script.verdict(), Some((Rule::PossibleGrowth, Reason::Sampled)));
    }

    #[test]
    fn loading_weights_is_steady(weights in 8..500_u64, percent_after in 30..500_u64) {
        let mut script = Script::new();
        script.keep(weights, 0, LARGE);
        script.churn(SCRATCH, weights * percent_after / 100 + 2);
        prop_assert_eq!(script.rules(), []);
    }

    #[test]
    fn a_data_set_that_is_prepared_and_then_read_is_steady(samples in 8..500_u64, work in 0..8_u64, epochs in 3..200_u64) {
        let mut script = Script::new();
        let all = script.keep(samples, work, LARGE);
        for _ in 0..epochs {
            all.iter().for_each(|&sample| script.launch(&[sample]));
        }
        prop_assert_eq!(script.rules(), []);
    }

    #[test]
    fn a_bounded_buffer_is_steady(steps in 100..600_u64, work in 0..8_u64, percent_filling in 5..80_u64) {
        let (mut script, mut ring) = (Script::new(), VecDeque::new());
        for step in 0..steps {
            ring.extend(script.keep(1, work, LARGE));
            if let Some(oldest) = ring.pop_front_if(|_| step * 100 >= steps * percent_filling) {
                script.free(oldest);
            }
        }
        prop_assert_eq!(script.rules(), []);
    }

    #[test]
    fn a_list_of_the_best_few_is_steady(best in 4..9_u64, replaced in 2..6_usize, epochs_after in 1..20_u64) {
        let mut script = Script::new();
        let kept = script.keep(best, 100, LARGE);
        for &worst in kept.iter().take(replaced) {
            script.keep(1, 100, LARGE);
            script.free(worst);
        }
        script.churn(SCRATCH, 100 * epochs_after);
        prop_assert_eq!(script.rules(), []);
    }

    #[test]
    fn a_cache_that_is_filled_on_demand_is_no_error(keys in 40..200_usize, passes in 3..10_usize, in_order: bool) {
        let (mut script, mut cached) = (Script::new(), vec![None; keys]);
        for step in 0..keys * passes {
            script.churn(SCRATCH, 3);
            let entry = &mut cached[if in_order { step % keys } else { scatter(step as u64, keys) }];
            let object = *entry.get_or_insert_with(|| script.make(KEPT, MIB));
            script.launch(&[object]);
        }
        prop_assert_eq!(script.rules(), []);
    }

    #[test]
    fn a_saw_tooth_is_steady(teeth in 2..30_u64, height in 5..80_u64, work in 0..4_u64) {
        let mut script = Script::new();
        for _ in 0..teeth {
            script.keep(height, work, LARGE).into_iter().for_each(|object| script.free(object));
        }
        prop_assert_eq!(script.rules(), []);
    }

    #[test]
    fn longer_batches_are_steady(
        steps in 20..400_u64, first in 0..400_u64, each_size in 1..50_u64, layers in 1..5_u64, outlives_its_step: bool,
    ) {
        let (mut script, mut earlier) = (Script::new(), None);
        for step in 0..steps {
            let bytes = (1 + first + step / each_size * each_size) * MIB;
            let batch = script.make(KEPT, bytes);
            earlier.take().inspect(|&earlier| script.free(earlier));
            let activations: Vec<u64> = (0..layers).map(|_| script.make(SCRATCH, bytes)).collect();
            activations.into_iter().for_each(|activation| script.free(activation));
            if outlives_its_step { earlier = Some(batch) } else { script.free(batch) }
        }
        prop_assert_eq!(script.rules(), []);
    }

    #[test]
    fn a_key_value_cache_for_each_request_is_steady(requests in 3..40_u64, tokens in 10..60_u64, ascending: bool) {
        let mut script = Script::new();
        for request in 0..requests {
            let prompt = 1 + if ascending { request * 10 } else { scatter(request, 200) as u64 };
            let mut cache = script.make(KEPT, prompt * MIB);
            for length in prompt + 1..=prompt + tokens {
                script.churn(SCRATCH, 2);
                let longer = script.make(KEPT, length * MIB);
                script.free(std::mem::replace(&mut cache, longer));
            }
            script.free(cache);
        }
        prop_assert_eq!(script.rules(), []);
    }
}

#[test]
fn a_few_small_objects_are_no_leak_and_the_reasons_say_so() {
    let mut script = Script::new();
    script.keep(7, 20, MIB);
    let kept = &script.report().sites[KEPT];
    assert_eq!((kept.verdict, &*kept.reasons), (Verdict::Steady, &[Reason::Unused, Reason::Small][..]));
}

#[test]
fn a_few_hundred_kib_are_an_error_only_while_a_script_may_add_more() {
    let mut script = Script::new();
    script.keep(600, 3, 512);
    assert_eq!(script.rules(), []);
    script.stream.exit_status = None;
    assert_eq!(script.verdict(), UNUSED);
}

#[test]
fn of_large_and_small_objects_from_one_site_the_large_ones_decide() {
    for (reads_large, expected) in [(false, UNUSED), (true, Some((Rule::PossibleGrowth, Reason::UsedOnce)))] {
        let (mut script, mut read) = (Script::new(), Vec::new());
        for _ in 0..50 {
            let (large, small) = (script.keep(1, 20, LARGE), script.keep(2, 0, 4));
            read.extend(if reads_large { large } else { small });
        }
        script.launch(&read);
        assert_eq!(script.verdict(), expected);
    }
}

#[test]
fn a_little_at_each_of_many_lines_adds_up() {
    let mut script = Script::new();
    let sites: Vec<usize> = (10..30).map(|line| script.site(&[line])).collect();
    for _ in 0..5 {
        script.churn(SCRATCH, 500);
        sites.iter().for_each(|&site| _ = script.make(site, MIB));
    }
    assert_eq!(script.rules(), [Rule::Growth]);
}

#[test]
fn piles_that_rise_in_step_are_one_finding_at_the_largest() {
    let mut script = Script::new();
    for _ in 0..100 {
        script.make(OTHER, MIB);
        script.keep(1, 3, 2 * MIB);
    }
    assert_eq!((script.verdict(), &script.report().findings[0].sites[..]), (UNUSED, &[KEPT as u32, OTHER as u32][..]));
}

#[test]
fn of_very_many_objects_some_stand_for_all() {
    let mut script = Script::new();
    script.keep(50_000, 0, 1024);
    let unused = script.report().sites[KEPT].unused_bytes.unwrap();
    assert_eq!(script.verdict(), UNUSED);
    assert!((45_000 * 1024..=50_000 * 1024).contains(&unused), "{unused}");
}

#[test]
fn the_key_value_cache_of_a_single_request_is_a_warning() {
    for (layers, rule) in [(1, Rule::Growth), (4, Rule::PossibleGrowth)] {
        let mut script = Script::new();
        let mut caches = script.keep(layers, 0, MIB);
        for length in 2..=100 {
            for cache in &mut caches {
                let longer = script.keep(1, 3, length * MIB)[0];
                script.free(std::mem::replace(cache, longer));
            }
        }
        assert_eq!(script.rules(), [rule], "{layers} layers");
    }
}
