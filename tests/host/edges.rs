//! The driver's less usual ways to take memory and to give it back. In each, the books must agree with its own figure.

use crate::harness::{CONTEXT_BYTES, GIB, KIB, MIB, Program, Run, assert_contains, assert_lacks};

#[track_caller]
fn balanced(name: &str, mode: &str) -> Run {
    let run = Program::new(&format!("edges/{name}.c")).arg(mode).run();
    let device = run.device(0);
    assert!(device.tracked_bytes.abs_diff(device.driver_bytes.unwrap()) < KIB, "{mode}: {device:?}");
    run
}

#[test]
fn a_graph_that_is_never_launched_allocates_nothing() {
    let run = balanced("graphs", "never_launched");
    assert_eq!(run.errors(), [""; 0]);
    assert!(run.device(0).peak_bytes < CONTEXT_BYTES + MIB);
}

#[test]
fn each_launch_allocates_at_the_line_that_made_the_node() {
    let relaunched = balanced("graphs", "relaunched");
    let site = relaunched.site("device", "@captured");
    assert_eq!((site.live(), site.total()), ((1, 256 * MIB), (2, 512 * MIB)));
    relaunched.finding("leak", "@captured");
    let nodes = balanced("graphs", "nodes");
    assert_eq!(["@node", "@general"].map(|place| nodes.site("device", place).live()), [(1, 64 * MIB); 2]);
}

#[test]
fn what_graphs_free_stays_in_their_reserve_until_it_is_trimmed() {
    for (mode, reserve) in [("reserve", 256 * MIB), ("trimmed", 0)] {
        let run = balanced("graphs", mode);
        assert_eq!((run.device(0).tracked_bytes, run.complaints()), (CONTEXT_BYTES + reserve, vec![]), "{mode}");
        assert!(run.device(0).peak_bytes < CONTEXT_BYTES + 257 * MIB);
    }
}

#[test]
fn a_conditionals_body_and_a_moved_child_end_with_their_parent() {
    let run = balanced("graphs", "nested");
    let graphs = run.sites.iter().filter(|site| site.kind == "graph");
    assert_eq!(graphs.fold((0, 0), |(live, made), site| (live + site.live_count, made + site.total_count)), (0, 2));
}

#[test]
fn what_is_given_back_leaves_the_books() {
    for (mode, each) in [("library", 32 * MIB), ("stack", 264 * MIB), ("context", CONTEXT_BYTES + MIB)] {
        let run = balanced("given_back", mode);
        assert_eq!((run.device(0).tracked_bytes, run.device(0).peak_bytes), (CONTEXT_BYTES, CONTEXT_BYTES + each));
        assert_eq!(run.errors(), [""; 0], "{mode}");
    }
}

#[test]
fn a_pools_memory_is_where_the_pool_is() {
    let run = Program::new("edges/pools.c").env("SIMCUDA_DEVICES", "2").run();
    for (kind, place) in [("managed", "@managed"), ("pinned", "@host"), ("pinned", "@host_default")] {
        assert_eq!(run.site(kind, place).live(), (1, GIB));
    }
    assert_eq!(["@second", "@second_default"].map(|place| run.site("device", place).device), [Some(1); 2]);
    assert_eq!((run.device(0).tracked_bytes, run.device(0).driver_bytes), (CONTEXT_BYTES, Some(CONTEXT_BYTES)));
}

#[test]
fn a_descriptor_or_a_binding_keeps_released_memory() {
    let run = Program::new("edges/kept_by_others.c").run();
    assert_eq!(run.site("device", "@exported").live(), (4, 128 * MIB));
    assert_contains(&run.finding("leak", "@exported").advice, "close() on its exported descriptor");
    assert_eq!(run.site("device", "@bound").live(), (2, 64 * MIB));
    assert_contains(&run.finding("leak", "@multicast").message, "multicast object");
    assert_eq!(run.device(0).shortfall_bytes, Some(128 * MIB));
}

#[test]
fn the_libraries_less_usual_calls_are_the_programs_own() {
    let run = balanced("libraries", "keep");
    let releases = [
        ("@split", "ncclCommDestroy"),
        ("@shrunk", "ncclCommDestroy"),
        ("@grown", "ncclCommDestroy"),
        ("@buffer", "ncclMemFree"),
        ("@descriptor", "cufftXtFree"),
        ("@green", "cuGreenCtxDestroy"),
    ];
    for (place, release) in releases {
        assert_contains(&run.finding("leak", place).advice, release);
    }
    assert_eq!(run.site("device", "@buffer").live(), (1, 64 * MIB));
    assert_eq!(run.site("device", "@descriptor").live(), (1, 8 * MIB));
    assert_eq!(balanced("libraries", "free").complaints(), [""; 0]);
}

#[test]
fn the_bindings_of_cuda_13_keep_released_memory() {
    let run = balanced("newer", "bind");
    assert_eq!(
        ["@by_handle", "@by_address", "@to_endpoint"].map(|place| run.site("device", place).live()),
        [(1, 32 * MIB); 3]
    );
}

#[test]
fn a_node_of_the_third_variant_has_its_line_and_a_recapture_allocates_nothing() {
    let run = balanced("newer", "graphs");
    assert_eq!(run.site("device", "@node").live(), (1, 64 * MIB));
    assert!(run.sites_at("device", "@recaptured").iter().all(|site| site.total_count == 0));
    assert_lacks(&run.stderr, "not recorded");
}

#[test]
fn memory_in_a_locality_domain_is_on_its_device() {
    let run = balanced("newer", "domain");
    assert_eq!(["@created", "@pooled"].map(|place| run.site("device", place).device), [Some(0); 2]);
}

#[test]
fn a_communicator_that_is_resumed_has_its_memory_again() {
    assert_eq!(balanced("newer", "suspend").site("handle", "@world").live(), (1, 32 * MIB));
}

#[test]
fn memory_that_either_of_two_lines_gave_back_stays_with_neither() {
    let run = balanced("two_libraries", "");
    assert_eq!(run.site("call", "@first").live_bytes, 0);
    let costs = run.sites.iter().filter(|site| site.kind == "call" && site.live_bytes > 0);
    assert_eq!(Vec::from_iter(costs.map(|site| (site.live_bytes, site.stack.len()))), [(512 * MIB, 0)]);
}
