//! The real PyTorch's memory, by purpose and layer.

use serde_json::Value;

use super::script;
use crate::harness::{MIB, Program, Run, assert_contains, assert_lacks, assert_within, file_and_line};
use crate::installed::pytorch::torch_under_run;

/// Enough for the context, cuBLAS and the small batches.
const CAPACITY: u64 = 1100 * MIB;

pub fn training(flags: &[&str], mode: &str) -> Program {
    torch_under_run(flags).arg(script("purposes.py")).arg(mode).env("SIMCUDA_CAPACITY", CAPACITY.to_string())
}

#[track_caller]
fn assert_as_the_model_says(run: &Run, figures: &Value, purposes: &[&str]) {
    let own: Value = serde_json::from_str(&run.stdout).unwrap();
    for purpose in purposes {
        let expected = own[purpose].as_u64().unwrap();
        assert_within(
            figures[format!("{purpose}_bytes")].as_u64().unwrap(),
            expected / 100 * 99..=expected / 100 * 101,
        );
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn the_peak_is_divided_as_the_models_own_tensors_are() {
    for mode in ["plain", "checkpointed", "callback"] {
        let run = training(&["--holders"], mode).run_bare();
        let process = run.recorded().only();
        assert_as_the_model_says(&run, &process.device(0).purposes, &["weights", "gradients", "optimizer"]);
        assert_eq!(process.site("block", "@frozen").purpose.as_deref(), Some("weights"));
        assert_contains(&run.stderr, "72 MiB optimizer, 40 MiB weights");
        assert_contains(&run.stderr, ", 36 MiB gradients");
        assert_contains(&run.stderr, "The largest holders of what was left");
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn a_failure_names_the_purposes_and_layers_and_advises_for_the_largest() {
    let run = training(&["--holders"], "fails").status(1).run_bare();
    let process = run.recorded().only();
    let failure = process.only_finding("out_of_memory");
    assert_as_the_model_says(&run, &failure.data, &["weights", "optimizer"]);
    assert_eq!((failure.number("gradients_bytes"), process.errors()), (0, vec!["out_of_memory"]));
    assert_contains(&run.stderr, "activations  model.layers[…].mlp[");
    assert_contains(&failure.advice, "smaller one, or activation checkpointing");
    assert_lacks(&run.stderr, "other processes hold most");
}

#[test]
#[ignore = "needs PyTorch"]
fn a_gradient_has_the_line_of_backward_and_with_holders_its_forward_line() {
    for (flags, place) in [(&[][..], "@backward"), (&["--holders"], "@mix")] {
        let process = training(flags, "keeps").run_bare().recorded().only();
        let growth = process.only_finding("growth");
        assert_eq!(growth.place, Some(file_and_line("python/package/purposes.py", place)));
        assert_contains(&growth.message, "gradients");
    }
}
