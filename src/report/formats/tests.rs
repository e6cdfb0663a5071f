use std::fs;

use culeak_record::{Amount, Kind, Role, Sample, Tick};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::testing::{MIB, Program, render};
use crate::{Format, Reporter, Settings, Suppressions};
use crate::{Outcome, Report};

/// A Python script in `folder` that keeps a tensor in each of so many steps.
fn keeping(folder: &str, steps: u64) -> Program {
    let mut program = Program::new();
    let process = &mut program.snapshot.process;
    (process.directory, process.started_at, process.pid) = (folder.into(), u64::MAX, 42);
    process.command = vec!["/usr/bin/python".into(), "train.py".into()];
    program.snapshot.devices[0].info.name = Some("H100".into());
    let (inner, outer) = (format!("main {folder}/train.py:2"), format!("<module> {folder}/train.py:3"));
    let kept = program.site_at(Kind::Block, "torch", &["mul /v/site-packages/torch/ops.py:9", &inner, &outer]);
    let [context, segment] = [Kind::Context, Kind::Device].map(|kind| program.site_at(kind, "cu", &[&outer]));
    program.edit(segment).role = Role::Segment;
    program.make(context, 518 * MIB);
    program.make(segment, 1024 * MIB);
    (0..steps).for_each(|_| program.make(kept, 2 * MIB));
    program
}

#[test]
fn the_text_leads_with_the_users_line() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("train.py"), b"# \xff\r\n    outputs.append(x * 2)\r\nmain()").unwrap();
    let mut program = keeping(folder.path().to_str().unwrap(), 300);
    assert_eq!(render(Format::Text, vec![program.report()], &[]), include_str!("growth.txt"));
    assert!(
        render(Format::Text, vec![program.report()], &[("CULEAK_FRAMES", "all")]).contains("torch/ops.py:9 in mul")
    );
    program.snapshot.process.started_at = 0;
    let after_an_edit = render(Format::Text, vec![program.report()], &[]);
    assert!(after_an_edit.contains("train.py:2 in main") && !after_an_edit.contains("outputs.append"));
}

#[test]
fn a_clean_run_takes_a_few_lines() {
    let text = render(Format::Text, vec![keeping("/p", 1).report()], &[]);
    assert!(text.lines().count() <= 5 && text.ends_with("No leaks found.\n"), "{text}");
}

#[test]
fn the_command_for_charts_can_be_pasted_into_a_shell() {
    let mut report = keeping("/p", 300).report();
    report.record = Some("/my runs/$1.culeak".into());
    let text = render(Format::Text, vec![report], &[]);
    assert!(text.ends_with("-o leak.html '/my runs/$1.culeak'\n"), "{text}");
}

#[test]
fn the_peak_words_a_hidden_cost_stays_narrow_and_omits_a_little_pinned_memory() {
    let mut program = keeping("/p", 300);
    let launch = program.site_at(Kind::Cost, "cudaLaunchKernel", &["main /p/train.py:7"]);
    let far = program.site_at(Kind::Block, "torch", &[&format!("main /p/{}.py:8", "long".repeat(30))]);
    let pinned = program.site_at(Kind::Pinned, "cudaMallocHost", &["main /p/train.py:9"]);
    [(launch, 90 * MIB), (far, MIB), (pinned, 4)].into_iter().for_each(|(site, bytes)| program.make(site, bytes));
    let text = render(Format::Text, vec![program.report()], &[]);
    let row =
        |part: &str| text.lines().find(|line| line.contains(part)).unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!(
        row("train.py:7").join(" "),
        "90 MiB train.py:7 kernel code and local memory, kept until the context ends"
    );
    assert_eq!(row("long.py:8")[3].chars().count(), 40);
    assert!(!text.contains("Pinned"));
    program.make(pinned, MIB);
    assert!(render(Format::Text, vec![program.report()], &[]).contains("Pinned"));
}

#[test]
fn findings_are_merged_across_ranks() {
    let ranks = [300, 1, 200].into_iter().zip(0..).map(|(steps, rank)| {
        let mut program = keeping(&format!("/node{rank}"), steps);
        program.snapshot.process.rank = Some(rank);
        program.report()
    });
    let ranks: Vec<_> = ranks.collect();
    assert!(render(Format::Text, ranks.clone(), &[]).contains("in 2 of 3 ranks (0, 2)"));
    let whole: Value = serde_json::from_str(&render(Format::Json, ranks, &[])).unwrap();
    let (merged, process) = (&whole["findings"][0], &whole["processes"][2]);
    assert_eq!(
        [&merged["rule"], &merged["sites"], &merged["processes"]],
        [&json!("growth"), &json!([]), &json!([0, 2])]
    );
    let site = &process["sites"][0];
    assert_eq!(process["findings"][0]["sites"], json!([site["id"]]));
    assert_eq!([&site["verdict"], &site["live_bytes"]], [&json!("growing"), &json!(400 * MIB)]);
    assert_eq!(site["history"].as_array().unwrap().last().unwrap()["live_bytes"], 400 * MIB);
    let frame = json!({"language": "python", "function": "main", "file": "/node2/train.py", "line": 2, "module": null, "offset": null});
    assert_eq!(site["stack"][1], frame);
}

#[test]
fn two_findings_of_one_process_at_one_place_stay_two() {
    let mut process = keeping("/p", 100).report();
    process.findings = vec![process.findings[0].clone(); 2];
    let report = Report::new(vec![process.clone(), process]);
    let processes: Vec<&[usize]> = report.findings.iter().map(|merged| &merged.processes[..]).collect();
    assert_eq!(processes, [[0, 1], [0, 1]]);
}

#[test]
fn the_programs_escapes_stay_text() {
    let evil = "\x1b[2J\u{9b}\r\x07";
    let mut program = keeping(&format!("/p{evil}"), 300);
    program.snapshot.process.directory = "/".into();
    program.snapshot.process.command.push(evil.into());
    program.snapshot.devices[0].info.name = Some(evil.into());
    let holder = culeak_record::Step::Global { module: None, name: format!("{evil}\nerror[leak]: forged") };
    let holder = culeak_record::Sighting { holder: culeak_record::Holder::at(vec![vec![holder]]), objects: 100 };
    program.snapshot.sites[0].holder = Some(holder);
    let text = render(Format::Text, vec![program.report()], &[]);
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{text:?}");
    assert!(!text.lines().any(|line| line.trim_start().starts_with("error[leak]")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn garbage_figures_still_give_a_report(
        figures in prop::collection::vec(prop_oneof![0..4_u64, any::<u64>(), Just(u64::MAX)], 1..200),
        seconds in prop::collection::vec(prop::num::f64::ANY, 0..=64),
        ascending: bool,
    ) {
        let mut figures = figures;
        if ascending {
            figures.sort_unstable();
        }
        let mut program = Program::new();
        for kind in Kind::all().chain(Kind::all()) {
            let site = program.site_at(kind, "cu", &["f /p/a.c:1", &format!("g /p/a.c:{}", program.snapshot.sites.len())]);
            program.object(site, 0).bytes = figures[figures.len() - 1];
            program.fail(site, figures[0]).largest_sites = vec![(site, Amount::one(u64::MAX)); 2];
        }
        let mut snapshot = program.finish();
        let mut figures = figures.into_iter().cycle();
        let mut amount = || Amount { count: figures.next().unwrap(), bytes: figures.next().unwrap() };
        for site in &mut snapshot.sites {
            (site.live, site.total, site.peak, site.at_device_peak) = (amount(), amount(), amount(), amount());
            site.history = seconds.iter().map(|_| Tick { mean_birth: 0, floor: amount(), end_bytes: amount().bytes, allocations: amount().count }).collect();
        }
        snapshot.host.samples = seconds.iter().map(|&seconds| Sample { seconds, total_bytes: 0, unexplained_bytes: amount().bytes }).collect();
        snapshot.seconds = seconds.first().copied().unwrap_or(f64::NAN);
        snapshot.clock.tick_starts = seconds;
        let report = Reporter::new(&Settings::default(), &Suppressions::default()).report(snapshot, None);
        prop_assert!(render(Format::Text, vec![report.clone()], &[]).starts_with("culeak: app"));
        prop_assert!(serde_json::from_str::<Value>(&render(Format::Json, vec![report], &[])).is_ok());
    }
}

fn conclusion(program: &Program) -> (Outcome, String) {
    let report = Report::new(vec![program.report()]);
    assert!(render(Format::Text, vec![program.report()], &[]).trim_end().ends_with(&report.conclusion()));
    (report.outcome(), report.conclusion())
}

#[test]
fn failures_that_keep_coming_back_are_not_clean() {
    let mut program = Program::new();
    let site = program.site(Kind::Device);
    program.churn(site, 38);
    program.fail(site, MIB).recovered = true;
    assert_eq!(conclusion(&program), (Outcome::Clean, "No leaks found.".into()));
    program.snapshot.failures[0].failures = 62;
    assert_eq!(
        conclusion(&program),
        (Outcome::Unsure, "No errors, but calls failed for lack of memory 62 times.".into())
    );
}

#[test]
fn memory_in_a_closed_pool_and_calls_that_went_unwatched_are_not_clean() {
    let mut program = Program::new();
    let stack = ["tsl::BFCAllocator::Extend /usr/include/bfc.cc:1", "step /project/train.py:2"];
    let pool = program.site_at(Kind::Device, "cuMemCreate", &stack);
    program.make(pool, 60_810 * MIB);
    assert_eq!(
        conclusion(&program),
        (Outcome::Unsure, "No errors, but 60,810 MiB in a pool could not be checked.".into())
    );

    let mut program = Program::new();
    program.snapshot.notes.push(culeak_record::Note::Unwatched { function: "cuMemAlloc_v3".into() });
    assert_eq!(conclusion(&program).0, Outcome::Unsure);
}

#[test]
fn a_suppression_that_matches_in_no_process_is_named() {
    let with_site_in = |file: &str| {
        let mut program = Program::new();
        program.site_at(Kind::Device, "cudaMalloc", &[&format!("main /project/{file}:1")]);
        program.report_with(&[], "leak:first.cu\ngrowth:first.cu:9$\nleak:second.cu\nnothing_recorded:*")
    };
    let text = render(Format::Text, vec![with_site_in("first.cu"), with_site_in("second.cu")], &[]);
    assert!(text.contains("note: 1 suppression matched nothing: growth:first.cu:9$ (line 2)\n"), "{text}");
}
