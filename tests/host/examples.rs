//! The native programs in `examples/`: each has its finding, and none with `--fixed`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::{MIB, Program, assert_contains, succeed};

/// A plain `cargo test` has built it already, but one that names a test has not.
fn rust_example(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_BIN_EXE_culeak")).with_file_name("examples").join(name);
    if !path.exists() {
        succeed(
            Command::new(env!("CARGO"))
                .args(["build", "--example", name])
                .args((!cfg!(debug_assertions)).then_some("--release")),
        );
    }
    path
}

#[test]
fn the_cudarc_example_is_blamed_at_its_own_line_with_rust_names() {
    let program = Program::at(rust_example("cudarc_cache"));
    let run = program.run();
    let place = "stream.alloc_zeros";
    let site = run.site("device", place);
    assert_eq!((site.total(), site.peak_bytes), ((200, 800 * MIB), 800 * MIB));
    assert_contains(site.frame(place).name(), "embedding");
    assert!(site.functions("native").iter().all(|name| !name.starts_with("_ZN") && !name.starts_with("_R")));
    assert!(run.findings_of("growth").iter().any(|finding| finding.sites.contains(&site.id)));
    assert_contains(&run.stderr, place);
    assert_eq!(program.arg("--fixed").run().complaints(), [""; 0]);
}

#[test]
fn the_cuda_example_loses_a_buffer_to_each_exception() {
    let program = Program::with_flags("/examples/lost_on_throw.cu", &["-lcudart_static"]);
    let run = program.run();
    let site = run.site("device", "cudaMalloc(&samples");
    assert_eq!((site.api.as_str(), site.live()), ("cudaMalloc", (20, 320 * MIB)));
    run.finding("growth", "cudaMalloc(&samples");
    assert_eq!(program.arg("--fixed").run().complaints(), [""; 0]);
}

#[test]
fn the_short_job_leaves_its_context_unless_it_or_the_library_resets_it() {
    let program = Program::with_flags("/examples/bugs/context_at_exit.cu", &["-lcudart_static"]);
    let program = program.env("SIMCUDA_LOG", "calls");
    let run = program.run();
    let finding = run.finding("context_at_exit", "cudaSetDevice");
    assert_eq!((finding.severity.as_str(), run.findings.len()), ("note", 1));
    assert_contains(&finding.advice, "CULEAK_RESET_AT_EXIT=1");
    assert!(!run.sandbox.read("calls").contains("Reset"));

    for cured in [program.clone().arg("--fixed"), program.env("CULEAK_RESET_AT_EXIT", "1")] {
        let run = cured.run();
        assert_eq!(run.findings.len(), 0);
        assert_contains(&run.sandbox.read("calls"), "cuDevicePrimaryCtxReset");
    }
}
