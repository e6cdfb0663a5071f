//! Blocks inside PyTorch's and Kaldi's pools, and pools that cannot be seen into.

use crate::harness::{
    CONTEXT_BYTES, GIB, MIB, Program, STAND_IN, assert_contains, assert_within, compile_as, file_and_line,
};

const TORCH_BACKENDS: [&str; 3] = ["", "expandable_segments:True", "backend:cudaMallocAsync"];

fn torch(mode: &str, backend: &str) -> Program {
    Program::with_flags("torch_tensors.c", &["-lc10_cuda", "-lc10"]).arg(mode).env("PYTORCH_CUDA_ALLOC_CONF", backend)
}

fn kaldi() -> Program {
    Program::with_flags("kaldi_matrices.cpp", &["-lkaldi-cudamatrix"]).env("SIMCUDA_DEVICES", "2")
}

#[test]
fn the_line_that_keeps_tensors_is_blamed_and_not_the_one_that_grew_the_pool() {
    for backend in TORCH_BACKENDS {
        let run = torch("kept_outputs", backend).run_unchanged();
        let finding = run.only_finding("growth");
        assert!(run.names(finding, "@guilty") && !run.names(finding, "@innocent"), "{backend}");
        assert_eq!(run.errors(), ["growth"], "{backend}");
        let first_place = run.stderr.lines().find(|line| line.contains("-->")).unwrap();
        assert_contains(first_place, &file_and_line("torch_tensors.c", "@guilty"));
    }
}

#[test]
fn tensors_are_blocks_and_are_never_added_to_their_segments() {
    for backend in &TORCH_BACKENDS[..2] {
        let run = torch("kept_outputs", backend).run();
        let kept = run.site("block", "@guilty");
        assert_eq!((kept.api.as_str(), kept.device, kept.verdict.as_str()), ("torch", Some(0), "growing"));
        assert_eq!((kept.total(), kept.live(), kept.peak_bytes), ((300, 600 * MIB), (0, 0), 600 * MIB));
        let segments = run.sites_at("device", "@innocent");
        assert!(!segments.is_empty() && segments.iter().all(|site| site.role == "segment"), "{segments:#?}");
        assert_eq!(run.sites_at("block", "@cpu").len(), 0);
    }
    let run = torch("out_of_memory", "").status(1).run();
    assert_eq!(run.device(0).tracked_bytes, CONTEXT_BYTES + 64 * GIB);
}

#[test]
fn a_healthy_programs_segments_are_no_leak() {
    for backend in TORCH_BACKENDS {
        let run = torch("healthy", backend).run_unchanged();
        assert_eq!(run.complaints(), [""; 0], "{backend}");
        assert_eq!(run.findings_of("opaque_pool").len(), 0, "{backend}");
    }
}

#[test]
fn pytorchs_failure_names_the_victim_and_the_holder() {
    for backend in TORCH_BACKENDS {
        let run = torch("out_of_memory", backend).status(1).run_unchanged();
        let finding = run.only_finding("out_of_memory");
        assert!(run.names(finding, "@victim") && run.names(finding, "@holder"), "{backend}");
        let found = (finding.severity.as_str(), finding.number("requested_bytes"), finding.number("failures"));
        assert_eq!(found, ("error", 40 * GIB, 1), "{backend}");
        assert_eq!(run.findings_of("fragmentation").len(), 0, "{backend}");
    }
}

#[test]
fn fragmentation_names_the_small_blocks_that_pin_segments() {
    let run = torch("fragmented", "").status(1).run();
    let finding = run.finding("fragmentation", "@pin");
    assert_eq!((finding.severity.as_str(), finding.number("idle_bytes")), ("warning", 78 * (GIB - 2 * MIB)));
    run.finding("out_of_memory", "@large");
}

#[test]
fn kaldis_blocks_are_seen_and_its_exceptions_pass_through() {
    let run = kaldi().run_unchanged();
    assert_eq!(run.stdout.matches("caught: ").count(), 3);
    assert_eq!(run.site("block", "@vector").live(), (1, 2 * MIB));
    assert_eq!(run.site("block", "@matrix").live(), (1, 1024 * 1000));
    assert_eq!((run.site("block", "@freed").total(), run.site("block", "@freed").live()), ((1, 8 * MIB), (0, 0)));
    assert!(run.sites_at("block", "@too_large").iter().all(|site| site.total_count == 0));

    let region = run.sites_at("device", "@freed")[0];
    assert_eq!((region.role.as_str(), region.live_count), ("segment", 0));
    assert_within(region.peak_bytes, 39 * GIB..=40 * GIB);
    run.finding("leak", "@vector");
    assert!(!run.rules_at("@freed").contains(&"leak"));
    assert_eq!(run.findings_of("idle_context").len(), 0);
}

#[test]
fn with_kaldis_cache_off_each_block_is_counted_once() {
    let run = kaldi().arg("uncached").run_unchanged();
    assert_eq!(run.device(0).tracked_bytes, CONTEXT_BYTES + 2 * MIB + 1024 * 1000);
    let own = run.sites.iter().filter(|site| site.role == "program" && site.passes("@vector"));
    assert_eq!(own.map(|site| site.live_bytes).sum::<u64>(), 2 * MIB);
    run.finding("leak", "@vector");
}

/// Where each pool is installed, the symbol that takes its segments, and a word of the setting that turns it off.
const CLOSED_POOLS: [(&str, &str, &str); 4] = [
    ("site-packages/cupy/cuda/memory.cpython-312-x86_64-linux-gnu.so", "grow", "set_allocator"),
    ("site-packages/jax_plugins/xla_cuda13/xla_cuda_plugin.so", "grow", "XLA_PYTHON_CLIENT_"),
    ("site-packages/tensorflow/libtensorflow_framework.so.2", "_ZN3tsl12BFCAllocator6ExtendEmm", "TF_"),
    ("site-packages/librmm/lib64/librmm.so", "_ZN3rmm2mr20pool_memory_resource11expand_poolEm", "pool_allocator"),
];

fn closed_pool(mode: &str, path: &str, symbol: &str) -> Program {
    let name = format!("-DGROW=\"{symbol}\"");
    let pool = compile_as("/tests/standins/closed_pool.c", path, &[&["-shared", &name], STAND_IN].concat());
    Program::new("closed_pool_user.c").arg(mode).arg(pool)
}

#[test]
fn a_closed_pool_is_a_note_with_the_setting_that_turns_it_off() {
    for (path, symbol, setting) in CLOSED_POOLS {
        let run = closed_pool("once", path, symbol).run();
        let note = run.finding("opaque_pool", "@take");
        assert_eq!((note.severity.as_str(), note.number("bytes")), ("note", 60 * GIB), "{path}");
        assert_contains(&note.advice, setting);
        assert_eq!((run.sites_at("device", "@take")[0].role.as_str(), run.complaints()), ("segment", vec![]));
    }
}

#[test]
fn a_closed_pool_that_keeps_taking_segments_is_growth() {
    let (path, symbol, _) = CLOSED_POOLS[0];
    let run = closed_pool("leak", path, symbol).run();
    run.finding("growth", "@take");
    assert_eq!(run.errors(), ["growth"]);
}
