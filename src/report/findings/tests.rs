use culeak_record::{Amount, Kind, Note, Pin, Pointer, Refusal, Role, Sample, State};

use crate::testing::{MIB, Program};
use crate::{Rule, Severity};

fn leaking(kind: Kind) -> Program {
    let mut program = Program::new();
    let site = program.site(kind);
    program.make(site, MIB);
    program
}

#[test]
fn leak_is_for_a_native_programs_own_memory_once_it_has_exited() {
    for kind in [Kind::Device, Kind::Pinned, Kind::FftPlan, Kind::Handle] {
        assert_eq!(leaking(kind).rules(), [Rule::Leak]);
    }
    assert_eq!(leaking(Kind::Stream).rules(), []);
    let excuses: [fn(&mut Program); 4] = [
        |program| program.snapshot.state = State::Running,
        |program| program.snapshot.notes.push(Note::Julia { version: "1.10".into() }),
        |program| program.snapshot.sites[0].role = Role::Library,
        |program| program.snapshot.sites[0].role = Role::Segment,
    ];
    for excuse in excuses {
        let mut program = leaking(Kind::Device);
        excuse(&mut program);
        assert_eq!(program.rules(), []);
    }
}

#[test]
fn a_kill_leaves_only_a_native_programs_memory_unjudged() {
    let mut program = leaking(Kind::Device);
    program.snapshot.state = State::Killed(Some(15));
    assert_eq!(program.rules(), [Rule::IncompleteRecord]);
    assert!(program.report_with(&[], "leak:app.cu").findings.is_empty());
    program.snapshot.notes.push(Note::Python { version: "3.12".into() });
    assert_eq!(program.rules(), []);
    program.snapshot.state = State::Killed(Some(11));
    assert_eq!(program.rules(), [Rule::IncompleteRecord]);
}

#[test]
fn growth_replaces_leak_and_spares_a_visible_pools_segments() {
    let mut program = Program::new();
    let (block, segment) = (program.site(Kind::Block), program.site(Kind::Device));
    program.edit(segment).role = Role::Segment;
    for _ in 0..100 {
        program.make(segment, MIB);
        program.make(block, MIB);
    }
    let [finding] = &program.report().findings[..] else { panic!("{:?}", program.rules()) };
    assert_eq!((finding.rule, &finding.sites[..]), (Rule::Growth, &[block.0][..]));
    assert!((finding.data["bytes_per_second"].as_f64().unwrap() / MIB as f64 - 50.0).abs() < 1.0);
}

#[test]
fn a_mean_that_happens_to_be_whole_is_still_called_an_average() {
    for (second_size, words) in [(MIB, "200 buffers of 1 MiB,"), (3 * MIB, "200 buffers of 2 MiB on average,")] {
        let mut program = Program::new();
        let (first, second) = (program.site(Kind::Device), program.site(Kind::Device));
        let inner = program.edit(first).stack.clone();
        program.edit(second).stack.splice(..0, inner);
        for _ in 0..100 {
            program.make(first, MIB);
            program.make(second, second_size);
        }
        let details = &program.report().findings[0].details;
        assert!(details.iter().any(|line| line.contains(words)), "{details:?}");
    }
}

#[test]
fn filters_hide_sites_with_their_findings_and_say_so() {
    let program = leaking(Kind::Device);
    for (name, hiding, showing) in [
        ("CULEAK_MIN_SIZE", "2M", "1M"),
        ("CULEAK_KINDS", "block", "device"),
        ("CULEAK_DEVICES", "1", "0,1"),
        ("CULEAK_INCLUDE", "app.cu:2", "app.cu:1$"),
        ("CULEAK_EXCLUDE", "x,^ma*n$", "Main"),
    ] {
        let hidden = program.report_with(&[(name, hiding)], "");
        assert!(hidden.sites.is_empty() && hidden.findings.is_empty(), "{name}");
        assert_eq!(hidden.hidden, crate::Hidden { sites: 1, live_bytes: MIB, findings: 1 });
        assert_eq!(program.report_with(&[(name, showing)], "").findings.len(), 1, "{name}");
    }
}

#[test]
fn a_leak_suppression_hides_the_site_and_any_other_only_its_finding() {
    let mut program = Program::new();
    let site = program.site(Kind::Device);
    (0..50).for_each(|_| program.make(site, MIB));
    for (suppression, sites, findings) in [("leak:main", 0, 0), ("growth:app.cu:1$", 1, 0), ("idle_plan:main", 1, 1)] {
        let report = program.report_with(&[], suppression);
        assert_eq!((report.sites.len(), report.findings.len()), (sites, findings), "{suppression}");
    }
}

#[test]
fn only_the_failure_behind_a_blocks_own_is_left_out_at_its_line() {
    for (kind, size, findings) in [(Kind::Device, 500, 1), (Kind::Device, 8, 2), (Kind::Pinned, 8, 2)] {
        let mut program = Program::new();
        let block = program.site_at(Kind::Block, "cupy", &["f /p/a.py:2"]);
        let other = program.site_at(kind, "cuMemAlloc", &["f /p/a.py:2"]);
        program.fail(other, size * MIB);
        program.fail(block, 500 * MIB);
        assert_eq!(program.rules(), vec![Rule::OutOfMemory; findings]);
    }
}

#[test]
fn out_of_memory_names_victim_and_holder_once() {
    let mut program = Program::new();
    program.snapshot.state = State::Exited(1);
    let [holder, victim] = ["f /p/a.py:1", "f /p/a.py:2"].map(|frame| program.site_at(Kind::Block, "torch", &[frame]));
    let segment = program.site_at(Kind::Device, "cuMemAlloc", &["f /p/a.py:2"]);
    program.edit(segment).role = Role::Segment;
    program.make(holder, 800 * MIB);
    program.fail(segment, 500 * MIB);
    program.fail(victim, 500 * MIB).largest_sites = vec![(holder, Amount::one(800 * MIB))];
    let [finding] = &program.report_with(&[("CULEAK_MIN_SIZE", "1M")], "").findings[..] else {
        panic!("not one finding")
    };
    assert_eq!((finding.severity, &finding.sites[..]), (Severity::Error, &[victim.0, holder.0][..]));
    assert!(finding.data["failures"] == 1 && finding.data["other_process_bytes"].is_null());
    assert!(finding.advice[0].contains("a.py:1"));

    program.snapshot.failures[1].recovered = true;
    assert_eq!(program.report().findings[0].severity, Severity::Note);
    program.snapshot.failures[1].pins = vec![Pin { site: holder, blocks: Amount::one(512), idle_bytes: 600 * MIB }];
    for (idle, rules) in [(499, &[Rule::OutOfMemory][..]), (600, &[Rule::Fragmentation, Rule::OutOfMemory])] {
        program.snapshot.failures[1].idle_bytes = Some(idle * MIB);
        assert_eq!(program.rules(), rules);
    }
}

#[test]
fn a_plan_is_idle_if_large_and_unused_for_most_of_its_life() {
    for (size, last_use, is_idle) in
        [(1024, None, true), (1024, Some(10), true), (1024, Some(90), false), (1, None, false)]
    {
        let mut program = Program::new();
        let (plan, scratch) =
            (program.site_at(Kind::FftPlan, "cufftPlan1d", &["f /p/a.py:1"]), program.site(Kind::Device));
        let plan = program.object(plan, size * MIB);
        (plan.uses, plan.used_moment) = (last_use.map_or(0, |_| 1), last_use);
        program.churn(scratch, 100);
        assert_eq!(program.rules() == [Rule::IdlePlan], is_idle, "{size} MiB, {last_use:?}");
    }
}

#[test]
fn contexts() {
    let mut program = Program::new();
    let site = program.site(Kind::Context);
    program.object(site, 518 * MIB);
    assert_eq!(program.rules(), [Rule::IdleContext, Rule::ContextAtExit]);
    program.snapshot.objects[0].uses = 1;
    assert_eq!(program.rules(), [Rule::ContextAtExit]);
    program.snapshot.notes.push(Note::ResetAtExit { contexts: 1 });
    assert_eq!(program.rules(), []);
}

#[test]
fn searches_in_the_first_step_alone_are_normal() {
    for (searching_steps, rules) in [(1, &[][..]), (20, &[Rule::AlgorithmSearch])] {
        let mut program = Program::new();
        let (search, scratch) = (program.site(Kind::Search), program.site(Kind::Device));
        for step in 0..20 {
            program.churn(search, if step < searching_steps { 40 } else { 0 });
            program.churn(scratch, 100);
        }
        assert_eq!(program.rules(), rules);
    }
}

#[test]
fn calls_count_from_a_size_that_matters() {
    for (kind, count, bytes, rules) in [
        (Kind::Logging, 64, 9000, &[][..]),
        (Kind::Logging, 100_000, 9 * MIB, &[Rule::LogCallback]),
        (Kind::Cost, 1, 255 * MIB, &[]),
        (Kind::Cost, 1, 256 * MIB, &[Rule::HiddenCost]),
    ] {
        let mut program = Program::new();
        let site = program.site(kind);
        let (site, amount) = (program.edit(site), Amount { count, bytes });
        (site.live, site.total, site.peak) = (amount, amount, amount);
        assert_eq!(program.rules(), rules);
    }
}

#[test]
fn only_a_rise_that_lasts_is_unexplained_growth() {
    type Shape = fn(u64) -> u64;
    let shapes: [(Shape, bool); 6] = [
        (|at| 500 + at * 10, true),
        (|at| 500 + at / 4, false),
        (|at| at.min(20) * 100, false),
        (|at| if at > 35 { 2000 } else { 500 + at }, false),
        (|at| at % 10 * 100, false),
        (|_| 500, false),
    ];
    for (index, (mebibytes, grows)) in shapes.into_iter().enumerate() {
        let mut program = Program::new();
        let scratch = program.site(Kind::Device);
        program.churn(scratch, 4000);
        let sample = |at: u64| Sample { seconds: at as f64, total_bytes: 0, unexplained_bytes: mebibytes(at) * MIB };
        program.snapshot.host.samples = (0..40).map(sample).collect();
        program.snapshot.devices[0].samples = (0..40).map(sample).collect();
        assert_eq!(program.rules(), vec![Rule::UnexplainedGrowth; if grows { 2 } else { 0 }], "shape {index}");
        assert!(program.report_with(&[], "unexplained_growth:*").findings.is_empty());
    }
}

#[test]
fn growing_graphs_explain_the_hosts_growth_and_growing_buffers_do_not() {
    for (kind, rules) in [(Kind::Graph, &[Rule::Growth][..]), (Kind::Device, &[Rule::Growth, Rule::UnexplainedGrowth])]
    {
        let mut program = Program::new();
        let site = program.site(kind);
        (0..4000).for_each(|_| program.make(site, MIB));
        let sample = |at: u64| Sample { seconds: at as f64, total_bytes: 0, unexplained_bytes: at * 10 * MIB };
        program.snapshot.host.samples = (0..40).map(sample).collect();
        assert_eq!(program.rules(), rules);
    }
}

#[test]
fn an_interpreters_host_memory_may_rise_while_it_compiles_kernels() {
    for (compiles_to_the_end, rules) in [(true, &[][..]), (false, &[Rule::UnexplainedGrowth])] {
        let mut program = Program::new();
        program.snapshot.notes.push(culeak_record::Note::Python { version: "3.12.1".into() });
        let (kernels, scratch) = (program.site(Kind::Module), program.site(Kind::Device));
        for round in 0..25 {
            if round == 0 || compiles_to_the_end {
                program.make(kernels, 0);
            }
            program.churn(scratch, 8);
        }
        let step = program.finish().clock.last_seconds / 40.0;
        let sample = |at: u64| Sample { seconds: at as f64 * step, total_bytes: 0, unexplained_bytes: at * 10 * MIB };
        program.snapshot.host.samples = (0..40).map(sample).collect();
        assert_eq!(program.rules(), rules);
    }
}

#[test]
fn a_double_free_names_all_three_lines_and_other_frees_stay_hidden() {
    let mut program = Program::new();
    let [made, freed, site, _] = [Kind::Device, Kind::Free, Kind::Free, Kind::Free].map(|kind| program.site(kind));
    program.churn(made, 1);
    let pointer = Pointer::Freed { made, freed: Some(freed) };
    program.snapshot.refusals.push(Refusal { site, calls: 2, status: 1, address: 0x1000, pointer });
    let report = program.report();
    assert_eq!((report.findings[0].rule, &report.findings[0].sites[..]), (Rule::InvalidFree, &[2, 0, 1][..]));
    assert_eq!(report.sites.len(), 3);
}

#[test]
fn a_closed_pool_is_opaque_and_no_leak() {
    let mut program = Program::new();
    let site = program.site_at(
        Kind::Device,
        "cuMemAlloc",
        &["tsl::BFCAllocator::Extend /usr/include/bfc.h:1", "main /p/a.cc:1"],
    );
    program.make(site, 60_000 * MIB);
    assert_eq!(program.rules(), [Rule::OpaquePool]);
    assert!(program.report().findings[0].advice[0].contains("XLA_PYTHON_CLIENT_ALLOCATOR"));
}

#[test]
fn holders_behind_the_failed_calls_own_helper_are_told_apart_by_their_callers() {
    let mut program = Program::new();
    let [holder, victim] = ["load /p/a.py:5", "step /p/a.py:9"]
        .map(|caller| program.site_at(Kind::Device, "cu", &["new /p/a.py:1", caller]));
    program.fail(victim, MIB).largest_sites = vec![(holder, Amount::one(800 * MIB))];
    assert!(program.report().findings[0].details[0].contains("a.py:1 through a.py:5"));
}
