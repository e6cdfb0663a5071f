//! Every route to the driver is seen, and seen once.

use crate::harness::{MIB, Program, assert_within, compile};

#[test]
fn every_route_is_recorded_once() {
    let by_name = ["linked", "dlsym", "default"];
    let by_asking = ["first", "second", "first_linked", "second_linked", "first_for_itself", "second_for_itself"];
    for route in by_name.iter().chain(&by_asking) {
        let run = Program::new("routes.c").arg(route).run();
        let (kept, freed) = (run.site("device", "@kept"), run.site("device", "@freed"));
        assert_eq!((kept.live(), kept.total()), ((1, 3 * MIB), (1, 3 * MIB)), "{route}");
        assert_eq!((freed.live(), freed.total()), ((0, 0), (1, 5 * MIB)), "{route}");
        assert!(kept.api.starts_with("cuMemAlloc"), "{route}: {}", kept.api);
    }
}

#[test]
fn each_variant_is_read_with_its_own_arguments() {
    let run = Program::new("variants.c").env("SIMCUDA_DEVICES", "4").run_unchanged();
    for (place, device, live) in [("@v2", 1, 1), ("@v3", 2, 0), ("@v4", 3, 0)] {
        let context = run.site("context", place);
        assert_eq!((context.device, context.total_count, context.live_count), (Some(device), 1, live), "{place}");
    }
    assert_eq!(run.site("device", "@ptsz").live(), (1, MIB));
    assert_eq!(run.site("pinned", "@old_register").live(), (1, 4 * MIB));
    for (place, bytes) in [("@pool", 2 * MIB), ("@linked_ptsz", 3 * MIB)] {
        let site = run.site("device", place);
        assert_eq!((site.live(), site.total()), ((0, 0), (1, bytes)), "{place}");
    }
}

fn check_runtime(link: &str) {
    for version in ["11020", "11080", "12040", "13000"] {
        let program = Program::with_flags("runtime.c", &[link]).env("SIMCUDA_VERSION", version);
        let run = program.env("SIMCUDA_RUNTIME_VERSION", version).run();
        for (place, kind, api, bytes) in [
            ("@plain", "device", "cudaMalloc", MIB),
            ("@pitched", "device", "cudaMallocPitch", 1024 * 1000),
            ("@ordered", "device", "cudaMallocAsync", 3 * MIB),
            ("@per_thread", "device", "cudaMallocAsync", 4 * MIB),
            ("@managed", "managed", "cudaMallocManaged", 5 * MIB),
            ("@pinned", "pinned", "cudaMallocHost", 6 * MIB),
        ] {
            let site = run.site(kind, place);
            let found = (site.api.trim_end_matches("_ptsz"), site.live(), site.total());
            assert_eq!(found, (api, (1, bytes), (1, bytes)), "{place} with CUDA {version}");
            run.finding("leak", place);
        }
        assert_eq!(run.site("device", "@freed").live(), (0, 0));
        assert_eq!(run.site("context", "@plain").live_count, 0);
    }
}

#[test]
fn the_static_runtime_is_named_by_the_call_that_the_user_wrote() {
    check_runtime("-lcudart_static");
}

#[test]
fn the_shared_runtime_is_named_by_the_call_that_the_user_wrote() {
    check_runtime("-lcudart");
}

#[test]
fn libraries_opened_with_deepbind_are_seen() {
    for binding in [&["-Wl,-z,lazy"][..], &["-Wl,-z,now,-z,relro"], &["-fno-plt", "-Wl,-z,now,-z,relro"]] {
        let plugin = compile("plugin.c", &[&["-shared"], binding].concat());
        let run = Program::new("deepbind.c").arg(plugin).run();
        assert_within(run.site("fft_plan", "@plan").live_bytes, 1_073_741_832..=1_090_000_000);
        assert_eq!(run.site("device", "@linked").live(), (1, 3 * MIB), "{binding:?}");
        let looked_up = run.site("device", "@looked_up");
        assert_eq!((looked_up.live(), looked_up.total()), ((0, 0), (1, 5 * MIB)), "{binding:?}");
    }
}

/// The calls in the simulated driver's log that are no questions.
pub fn work_among(log: &str) -> Vec<&str> {
    let questions = ["Get", "TotalMem", "IsCapturing", "CaptureMode", "Logs"];
    log.lines().filter(|call| !questions.iter().any(|word| call.contains(word))).collect()
}

#[test]
fn the_driver_is_asked_questions_and_given_no_extra_work() {
    for name in ["tidy.cpp", "every_memory.c", "objects.c"] {
        let program = Program::new(name).env("SIMCUDA_LOG", "calls");
        let [bare, watched] = [program.run_bare(), program.run()].map(|run| run.sandbox.read("calls"));
        let [bare, watched] = [&bare, &watched].map(|log| work_among(log));
        assert_eq!(watched, bare, "{name}");
    }
}

#[test]
fn a_framework_whose_hooks_do_not_bind_is_named_with_what_is_lost() {
    let notes = |sonames: &[&str]| {
        let library = |soname| compile("plugin.c", &["-shared", &format!("-Wl,-soname,{soname}")]);
        sonames.iter().map(library).fold(Program::new("newer_framework.c"), Program::arg).run().stderr
    };
    let of_pytorch = notes(&["libc10.so", "libc10_cuda.so", "libtorch_cpu.so"]);
    for loss in
        ["its tensors are not seen", "gradients have no line of yours", "its pinned tensors show only as segments"]
    {
        assert_eq!(
            of_pytorch.matches(&format!("this PyTorch lacks a function that culeak hooks, so {loss}")).count(),
            1
        );
    }
    for (soname, name) in
        [("librmm.so", "RMM"), ("libtensorflow_framework.so.2", "TensorFlow"), ("libkaldi-cudamatrix.so", "Kaldi")]
    {
        assert!(notes(&[soname]).contains(&format!("this {name} lacks a function")), "{name}");
    }
    // One for the CPU alone loses nothing.
    assert!(!notes(&["libc10.so", "libtorch_cpu.so"]).contains("lacks a function"));
}

#[test]
fn an_unknown_variant_counts_against_a_run_only_once_it_is_called() {
    let ways = [("asked", "now"), ("by_handle", "now"), ("by_default", "now"), ("linked", "now"), ("linked", "lazy")];
    for (way, binding) in ways {
        let program = Program::with_flags("unknown_variant.c", &[&format!("-Wl,-z,{binding}")]);
        let program = program.env("SIMCUDA_VERSION", "99000").arg(way);
        assert_eq!(program.run().recorded().outcome, "clean", "{way}");
        let called = program.arg("calls").run();
        assert_eq!(called.recorded().outcome, "unsure", "{way}");
        assert!(called.stderr.contains("calls of cuMemAlloc_v99 were not recorded"), "{way}");
    }
}
