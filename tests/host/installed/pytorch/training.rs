//! Loops that keep what they make, and what tells a leak from a data set.

use super::{torch, torch_under_run};
use crate::harness::{assert_contains, assert_lacks, source};

/// From 2.14 on, PyTorch has given the driver a log callback by the time of its first launch.
#[test]
#[ignore = "needs PyTorch"]
fn a_data_set_is_growth_only_if_no_kernel_reads_it_again() {
    assert_eq!(torch("data_set.py").arg("reread").run().complaints(), [""; 0]);
    torch("data_set.py").arg("unread").run().finding("growth", "@sample");
}

fn running_total(mode: &str) -> String {
    let run = torch_under_run(&["--holders"]).arg(source("python/pytorch/running_total.py")).arg(mode).run_bare();
    run.recorded().only().finding("growth", "@saved");
    run.stderr
}

#[test]
#[ignore = "needs PyTorch"]
fn saved_tensors_are_held_by_the_graph_of_a_running_total() {
    assert_contains(&running_total("readable"), "held by the autograd graph of total");
}

#[test]
#[ignore = "needs PyTorch"]
fn a_search_that_cannot_read_a_graph_says_so_and_does_not_guess() {
    let report = running_total("unreadable");
    assert_contains(
        &report,
        "holder unknown: before PyTorch 2.8, the search cannot see what an autograd graph has saved",
    );
    assert_contains(&report, "use .detach() or .item()");
    assert_lacks(&report, "custom autograd function");
    assert_lacks(&report, "no Python object");
}
