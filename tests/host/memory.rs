//! What is recorded of each kind of memory, and what counts as freeing it.

use crate::harness::{MIB, Program};

const EVERY_KIND: &[(&str, &str, u64)] = &[
    ("@plain", "device", MIB + 1),
    ("@pitched", "device", 1024 * 1000),
    ("@managed", "managed", 2 * MIB),
    ("@ordered", "device", 3 * MIB),
    ("@pooled", "device", 4 * MIB),
    ("@pinned", "pinned", 5 * MIB),
    ("@flagged", "pinned", 6 * MIB),
    ("@registered", "pinned", 7 * MIB),
    ("@created", "device", 8 * MIB),
    ("@flat", "array", 64 * MIB),
    ("@cube", "array", 16 * MIB),
    ("@pyramid", "array", 20 * MIB),
];

#[test]
fn every_kind_leaks_despite_a_reset() {
    let run = Program::new("every_memory.c").run();
    for &(place, kind, bytes) in EVERY_KIND {
        assert_eq!(run.site(kind, place).live(), (1, bytes), "{place}");
        assert_eq!(run.finding("leak", place).severity, "error");
    }
}

#[test]
fn every_kind_can_be_freed() {
    let run = Program::new("every_memory.c").arg("free").run();
    for &(place, kind, bytes) in EVERY_KIND {
        let site = run.site(kind, place);
        assert_eq!((site.live(), site.total(), site.peak_bytes), ((0, 0), (1, bytes), bytes), "{place}");
    }
    assert_eq!(run.complaints(), [""; 0]);
}

#[test]
fn memory_is_on_the_device_of_its_stream_or_its_properties() {
    let run = Program::new("two_devices.c").env("SIMCUDA_DEVICES", "2").run();
    for place in ["@current_first", "@default_stream"] {
        assert_eq!(run.site("device", place).device, Some(0), "{place}");
    }
    for place in ["@current_second", "@stream", "@pool", "@created"] {
        assert_eq!(run.site("device", place).device, Some(1), "{place}");
    }
}

#[test]
fn created_memory_lives_while_it_has_a_handle_or_a_mapping() {
    let run = Program::new("mappings.c").run();
    for place in ["@still_mapped", "@unreleased", "@mapped_twice", "@retained"] {
        let site = run.site("device", place);
        assert_eq!((site.live(), site.total()), ((1, 2 * MIB), (1, 2 * MIB)), "{place}");
    }
    for place in ["@released_first", "@released_last"] {
        assert_eq!(run.site("device", place).live(), (0, 0), "{place}");
    }
}

#[test]
fn a_failed_allocation_adds_nothing_and_a_refused_free_frees_nothing() {
    let run = Program::new("refusals.c").run();
    let made = run.sites.iter().filter(|site| !["context", "call"].contains(&site.kind.as_str()));
    assert_eq!(made.map(|site| site.total_count).sum::<u64>(), 2);
    assert_eq!(run.site("device", "@kept").live(), (1, 2 * MIB));
    assert_eq!(run.site("device", "@freed").live(), (0, 0));
}

#[test]
fn a_free_at_exit_counts_even_after_the_driver_has_shut_down() {
    let run = Program::new("freed_at_exit.cpp").run();
    for place in ["@global", "@local_static", "@early_handler", "@late_handler", "@destructor"] {
        assert_eq!(run.site("device", place).live(), (0, 0), "{place}");
    }
    assert_eq!(run.complaints(), [""; 0]);
}

#[test]
fn a_late_cuda_free_counts_though_it_never_reaches_the_driver() {
    for runtime in ["-lcudart", "-lcudart_static"] {
        let run = Program::with_flags("late_runtime_free.cpp", &[runtime]).run();
        assert_eq!(run.site("device", "@first").live(), (0, 0), "{runtime}");
        assert_eq!(run.site("pinned", "@second").live(), (0, 0), "{runtime}");
        assert_eq!(run.site("device", "@forgotten").live(), (1, MIB), "{runtime}");
        assert_eq!(run.site("device", "@copied").live(), (1, MIB), "{runtime}");
    }
}

#[test]
fn a_late_call_that_has_no_name_is_not_proven_to_be_a_free() {
    let run = Program::with_flags("late_runtime_free.cpp", &["-lcudart_static", "-s"]).arg("only_copied").run();
    assert_eq!(run.recorded().outcome, "unsure");
    assert!(run.stderr.contains("after the driver had shut down"));
}
