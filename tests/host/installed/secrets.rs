//! No secret of a Python or a Julia program reaches a record or a report.

use super::paths;
use crate::harness::{Sandbox, Secret, source};

#[test]
#[ignore = "needs Python"]
fn a_python_program_shows_no_secret() {
    let variables = [("PYTHONPATH", source("/tests/standins/site-packages")), ("PYTHONDONTWRITEBYTECODE", "1".into())];
    let shown = [r#"os.environ["***"] = "***"; keep()"#, r#"history["loss"].append("#, r#"keep(4, device="cuda")"#];
    let pythons = paths("TEST_PYTHONS");
    for (secret, python) in Secret::samples().iter().zip(pythons.iter().cycle()) {
        let sandbox = Sandbox::new();
        let shown = [&shown[..], &["history['loss'][…]", "sessions[…][…]"]].concat();
        secret.assert_stays_hidden(&[python, &secret.file("forms.py", &sandbox)], &variables, &shown);
    }
}

/// Julia starts slowly, so each gets one secret.
#[test]
#[ignore = "needs Julia"]
fn a_julia_program_shows_no_secret() {
    let shown = [r#"ENV["***"] = "***"; keep()"#, r#"keep(4, "cuda")"#, "sessions[…][…]"];
    for (secret, julia) in Secret::samples().iter().zip(paths("TEST_JULIAS")) {
        let sandbox = Sandbox::new();
        let script = secret.file("forms.jl", &sandbox);
        secret.assert_stays_hidden(&[&julia, &script], &[("DRIVER", source("/examples/driver.jl"))], &shown);
    }
}
