//! Tensors in each of PyTorch's allocators, and memory that its pools keep idle.

use serde_json::Value;

use super::torch;
use crate::harness::{
    CONTEXT_BYTES, GIB, MIB, Program, Site, assert_contains, assert_lacks, assert_within, file_and_line,
};

const SCRIPT: &str = "python/pytorch/pool.py";

#[derive(Clone, Copy, PartialEq)]
enum Allocator {
    Native,
    Expandable,
    /// It has no pool but the driver's.
    StreamOrdered,
}

impl Allocator {
    fn configure(self, program: Program) -> Program {
        match self {
            Self::Native => program,
            Self::Expandable => program.env("PYTORCH_CUDA_ALLOC_CONF", "expandable_segments:True"),
            Self::StreamOrdered => program.env("PYTORCH_CUDA_ALLOC_CONF", "backend:cudaMallocAsync"),
        }
    }
}

fn pool(mode: &str) -> Program {
    torch("pool.py").arg(mode)
}

/// Makes each of these functions a test for each allocator.
macro_rules! with_each_allocator {
    ($($check:ident),+) => {$(
        mod $check {
            with_each_allocator!(@ $check: native Native, expandable Expandable, stream_ordered StreamOrdered);
        }
    )+};
    (@ $check:ident: $($name:ident $allocator:ident),+) => {$(
        #[test]
        #[ignore = "needs PyTorch"]
        fn $name() {
            super::$check(super::Allocator::$allocator);
        }
    )+};
}

with_each_allocator!(
    the_line_that_keeps_tensors_is_blamed_and_not_the_one_that_grew_the_pool,
    training_is_clean_and_the_books_equal_pytorchs_own,
    a_failure_names_the_victim_and_the_holder
);

fn the_line_that_keeps_tensors_is_blamed_and_not_the_one_that_grew_the_pool(allocator: Allocator) {
    let run = allocator.configure(pool("kept_outputs")).run();
    let finding = run.only_finding("growth");
    assert!(run.names(finding, "@guilty") && !run.names(finding, "@innocent"));
    assert_eq!((run.errors(), run.rules_at("@guilty")), (vec!["growth"], vec!["growth"]));
    let first_place = run.stderr.lines().find(|line| line.contains("-->")).unwrap();
    assert_contains(first_place, &format!("{} in kept_outputs", file_and_line(SCRIPT, "@guilty")));
    assert_contains(&run.stderr, "outputs.append(tensor(2 * MiB))");
    assert_contains(&run.stderr, &file_and_line(SCRIPT, "@main"));
    assert_lacks(&run.stderr, "PyEval");
    assert_lacks(&run.stderr, "CachingAllocator");
    let whole =
        run.sandbox.output(run.sandbox.culeak_command().args(["report", "records"]).env("CULEAK_FRAMES", "all"));
    assert_contains(&whole.stdout, "CachingAllocator");
    assert_eq!(run.sites_at("block", "@cpu").len(), 0);
    if allocator == Allocator::StreamOrdered {
        return assert_eq!(run.site("device", "@guilty").total(), (300, 600 * MIB));
    }

    let kept = run.site("block", "@guilty");
    assert_eq!((kept.api.as_str(), kept.device, kept.verdict.as_str()), ("torch", Some(0), "growing"));
    assert_eq!((kept.total(), kept.live(), kept.peak_bytes), ((300, 600 * MIB), (0, 0), 600 * MIB));
    let segments = run.sites_at("device", "@innocent");
    assert!(!segments.is_empty() && segments.iter().all(|site| site.role == "segment"), "{segments:#?}");
}

fn training_is_clean_and_the_books_equal_pytorchs_own(allocator: Allocator) {
    let run = allocator.configure(torch("training.py")).run();
    let (process, own) = (run.recorded().only(), serde_json::from_str::<Value>(&run.stdout).unwrap());
    assert_eq!((process.complaints(), process.findings_of("opaque_pool").len()), (vec![], 0));

    let figure = |name: &str| own[name].as_u64().unwrap();
    let sum = |is_wanted: fn(&Site) -> bool, of: fn(&Site) -> u64| -> u64 {
        process.sites.iter().filter(|site| is_wanted(site)).map(of).sum()
    };
    let is_tensor = |site: &Site| site.api == "torch" || site.api == "cudaMallocAsync";
    assert_eq!(sum(is_tensor, |site| site.live_bytes), figure("allocated_bytes.all.current"));
    if allocator == Allocator::StreamOrdered {
        return;
    }
    assert_eq!(sum(is_tensor, |site| site.live_count), figure("allocation.all.current"));
    assert_eq!(sum(is_tensor, |site| site.total_count), figure("allocation.all.allocated"));
    assert_eq!(sum(is_tensor, |site| site.total_bytes), figure("allocated_bytes.all.allocated"));
    let is_segment = |site: &Site| site.role == "segment" && site.kind == "device";
    assert_eq!(sum(is_segment, |site| site.live_bytes), figure("reserved_bytes.all.current"));
    assert_eq!(sum(is_segment, |site| site.total_bytes), figure("reserved_bytes.all.allocated"));
}

fn a_failure_names_the_victim_and_the_holder(allocator: Allocator) {
    let run = allocator.configure(pool("out_of_memory")).status(1).run();
    assert_contains(&run.stderr, "OutOfMemoryError");
    let finding = run.only_finding("out_of_memory");
    assert!(run.names(finding, "@victim") && run.names(finding, "@holder"));
    assert_eq!((finding.severity.as_str(), finding.number("requested_bytes")), ("error", 40 * GIB));
    // Without a pool of its own, a newer PyTorch's second try is seen too.
    assert_within(finding.number("failures"), if allocator == Allocator::StreamOrdered { 1..=2 } else { 1..=1 });
    assert_eq!(run.findings_of("fragmentation").len(), 0);
    if allocator == Allocator::Native {
        assert_eq!(run.device(0).tracked_bytes, CONTEXT_BYTES + 64 * GIB);
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn fragmentation_names_the_small_blocks_that_pin_segments() {
    let run = pool("fragmented").status(1).run();
    let finding = run.finding("fragmentation", "@pin");
    assert_eq!((finding.severity.as_str(), finding.number("idle_bytes")), ("warning", 78 * (GIB - 2 * MIB)));
    run.finding("out_of_memory", "@large");
}

#[test]
#[ignore = "needs PyTorch"]
fn one_small_tensor_that_pins_most_of_the_device_is_fragmentation() {
    let run = pool("one_pin").run();
    assert_eq!(run.finding("fragmentation", "@only_pin").number("idle_bytes"), 47 * GIB - 20 * MIB);
}

#[test]
#[ignore = "needs PyTorch"]
fn under_pytorchs_own_limit_that_is_named_and_no_other_process() {
    let run = pool("capped").run();
    assert_within(run.only_finding("out_of_memory").number("limit_bytes"), 7900 * MIB..=8 * GIB);
    assert_contains(&run.stderr, "by set_per_process_memory_fraction");
}

#[test]
#[ignore = "needs PyTorch"]
fn a_pinned_tensor_has_its_own_line_and_size_and_its_rounding_has_a_row() {
    let run = pool("pinned").run();
    let finding = run.only_finding("growth");
    assert!(run.names(finding, "@sent") && !run.names(finding, "@staging"));
    assert_contains(&finding.message, "pinned tensors");
    assert_eq!(run.site("block", "@sent").total(), (100, 300 * MIB));
    assert_contains(&run.stderr, "100 MiB  lost as PyTorch rounds");
    assert_eq!(run.device(0).tracked_bytes, CONTEXT_BYTES);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_pool_that_keeps_every_size_is_named_with_the_line_that_grew_it() {
    let run = pool("rising_sizes").run();
    let (finding, all) = (run.finding("idle_pool", "@batch"), (100..260).step_by(4).sum::<u64>() * MIB);
    assert_eq!((finding.number("idle_bytes"), run.complaints()), (all - 256 * MIB, vec!["idle_pool"]));
    assert_contains(&finding.advice, "expandable_segments");
    assert_eq!(run.device(0).held_peak_bytes, Some(CONTEXT_BYTES + all));
}

#[test]
#[ignore = "needs PyTorch"]
fn a_parents_idle_pool_is_a_finding_only_in_a_report_that_has_its_worker() {
    let run = pool("idle_parent").run();
    assert_eq!(run.complaints(), [""; 0]);
    let parent = run.recorded().processes.into_iter().find(|process| process.pid == run.pid).unwrap();
    assert_eq!(parent.finding("idle_pool", "@features").number("idle_bytes"), 8 * GIB);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_mem_pool_has_blocks_and_segments_as_the_common_pool_does() {
    let run = pool("private_pools").run();
    assert_eq!((run.finding("growth", "@pooled").number("bytes"), run.complaints()), (400 * MIB, vec!["growth"]));
    let segments = run.sites_at("device", "@scratch")[0];
    assert_eq!((segments.role.as_str(), segments.total(), segments.live()), ("segment", (30, 3000 * MIB), (0, 0)));
}
