//! Blocks inside pools, memory that pools keep idle, and pools that cannot be seen into.

use std::path::PathBuf;

use crate::harness::{CONTEXT_BYTES, GIB, MIB, Program, STAND_IN, assert_contains, assert_within, compile_as, source};

fn kaldi() -> Program {
    Program::with_flags("kaldi_matrices.cpp", &["-lkaldi-cudamatrix"]).env("SIMCUDA_DEVICES", "2")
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

#[test]
fn pinned_tensors_are_seen_in_either_layout_of_a_unique_ptr() {
    let program = Program::with_flags("torch_notices.c", &["-lc10"]).arg("pinned");
    for run in [program.run_unchanged(), program.env("TORCH_LIBCXX", "1").run_unchanged()] {
        assert_eq!(run.site("block", "@sent").total(), (100, 300 * MIB));
        assert_eq!(run.site("block", "@staging").live(), (0, 0));
    }
}

pub fn jax_plugin(more_flags: &[&str]) -> PathBuf {
    let flags = [&["-shared", "-DPLUGIN", "-fvisibility=hidden"], STAND_IN, more_flags].concat();
    compile_as("/tests/standins/bfc.cpp", "site-packages/jax_plugins/xla_cuda13/xla_cuda_plugin.so", &flags)
}

fn library(source: &str, path: &str) -> PathBuf {
    compile_as(source, path, &[&["-shared"], STAND_IN].concat())
}

fn fill(pool: PathBuf) -> Program {
    Program::new("pool_filler.c").arg(pool).status(1)
}

#[test]
fn the_blocks_and_failures_of_xla_tensorflow_and_rmm_are_at_the_callers_lines() {
    let tensorflow = library("/tests/standins/bfc.cpp", "site-packages/tensorflow/libtensorflow_framework.so.2");
    let rmm = library("/tests/standins/rmm.cpp", "site-packages/librmm/lib64/librmm.so");
    for (pool, api) in [(jax_plugin(&[]), "xla"), (tensorflow, "tensorflow"), (rmm, "rmm")] {
        let run = fill(pool).run_unchanged();
        let kept = run.site("block", "@kept");
        assert_eq!((kept.api.as_str(), kept.live()), (api, (102, 1020 * MIB)));
        assert_eq!(run.finding("out_of_memory", "@kept").number("requested_bytes"), 10 * MIB);
        assert_eq!((run.rules_at("@scratch"), run.errors()), (vec![], vec!["growth", "out_of_memory"]), "{api}");
        assert_eq!(run.device(0).tracked_bytes, CONTEXT_BYTES + GIB, "{api}");
    }
}

#[test]
fn a_plugin_without_the_symbols_falls_back_to_segments() {
    let run = fill(jax_plugin(&["-s"])).run_unchanged();
    assert_eq!((run.only_finding("opaque_pool").number("bytes"), run.complaints()), (GIB, vec![]));
}

#[test]
fn rmm_without_its_pool_counts_each_buffer_once_and_blames_no_pool() {
    let rmm = library("/tests/standins/rmm.cpp", "site-packages/librmm/lib64/librmm.so");
    let run = fill(rmm).env("RMM_NO_POOL", "1").run_unchanged();
    assert_eq!(run.device(0).tracked_bytes, CONTEXT_BYTES + run.site("block", "@kept").live_bytes);
    assert_eq!((run.only_finding("growth").sites.len(), run.findings_of("out_of_memory").len()), (1, 1));
    assert!(!run.stderr.contains("RMM's pool"));
}

#[test]
fn an_announced_block_is_where_its_segment_is_and_counts_once() {
    let run = Program::new("announced_pools.c").env("SIMCUDA_DEVICES", "2").status(1).run();
    let found = ["@outer", "@first", "@second"].map(|place| run.site("block", place));
    let expected = [("outer", Some(1), 8 * MIB), ("inner", Some(1), 0), ("inner", Some(1), 4 * MIB)];
    assert_eq!(found.map(|site| (site.api.as_str(), site.device, site.live_bytes)), expected);
    assert_eq!(
        [&run.sites_at("device", "@region")[0].role, &run.sites_at("block", "@segment")[0].role],
        ["segment"; 2]
    );
    assert_eq!(run.device(1).tracked_bytes, CONTEXT_BYTES + GIB);
    assert_contains(&run.finding("out_of_memory", "@failed").message, "512 MiB on GPU 1");
    assert_contains(&run.finding("leak", "@pinned").message, "pinned block");
    assert_eq!(run.sites_at("block", "@on_the_host").len(), 0);
}

#[test]
fn blocks_take_no_memory_while_their_pool_is_unmapped() {
    let run = Program::new("sleeping_pool.c").run();
    assert_eq!((run.device(0).peak_bytes, run.complaints()), (CONTEXT_BYTES + 2100 * MIB, vec![]));
    assert_eq!((run.site("block", "@cache").total_count, run.site("block", "@cache").live()), (10, (0, 0)));
    assert_eq!(run.sites_at("device", "@woken")[0].role, "segment");
}

#[test]
fn arenas_that_pile_up_are_growth_whether_or_not_their_blocks_are_announced() {
    let run = Program::new("arenas.c").arg("forgotten").run();
    assert_eq!((run.finding("growth", "@arena").number("bytes"), run.errors()), (2400 * MIB, vec!["growth"]));
    assert_contains(&run.only_finding("growth").advice, "cuMemFree");

    let run = Program::new("arenas.c").arg("filled").run();
    assert!(run.names(run.only_finding("growth"), "@block") && run.rules_at("@arena").is_empty());
    assert_eq!(Program::new("arenas.c").arg("freed").run().complaints(), [""; 0]);
}

#[test]
fn the_example_of_a_home_made_pool_has_its_leak_found() {
    let include = format!("-I{}", source("/include").display());
    let run = Program::with_flags("/examples/own_pool.c", &[&include]).run_unchanged();
    assert!(run.names(run.only_finding("growth"), "output = slot_take()"));
    assert_eq!((run.site("block", "output = slot_take()").live(), run.errors()), ((200, 200 * MIB), vec!["growth"]));
}

/// Where each pool is installed, the symbol that takes its segments, and a word of the setting that turns it off.
const CLOSED_POOLS: [(&str, &str, &str); 4] = [
    (
        "site-packages/cupy/cuda/memory.cpython-312-x86_64-linux-gnu.so",
        "SingleDeviceMemoryPool_malloc",
        "set_allocator",
    ),
    (
        "site-packages/jax_plugins/xla_cuda13/xla_cuda_plugin.so",
        "_ZN3tsl12BFCAllocator6ExtendEmm",
        "XLA_PYTHON_CLIENT_",
    ),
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
