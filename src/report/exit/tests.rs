use std::fs;
use std::path::Path;

use culeak_record::Kind;

use super::*;
use crate::testing::{MIB, Program, settings};

fn exit_in(folder: &Path, status: i32, vars: &[(&str, &str)]) -> AtExit {
    let mut program = Program::new();
    let site = program.site(Kind::Device);
    program.make(site, MIB);
    program.snapshot.state = State::Exited(status);
    program.snapshot.process.directory = folder.to_str().unwrap().into();
    at_exit(program.finish(), &settings(vars), |_| None)
}

#[test]
fn reports_go_to_their_files() {
    let folder = tempfile::tempdir().unwrap();
    let outcome = exit_in(folder.path(), 0, &[("CULEAK_REPORT", "out/%p.txt"), ("CULEAK_JSON", "out/r.json")]);
    assert_eq!(outcome, AtExit::default());
    assert!(fs::read_to_string(folder.path().join("out/0.txt")).unwrap().contains("error[leak]"));
    assert!(fs::read_to_string(folder.path().join("out/r.json")).unwrap().starts_with("{\"schema\":1,"));
}

#[test]
fn trouble_with_a_file_does_not_cost_the_report() {
    let folder = tempfile::tempdir().unwrap();
    let stderr = exit_in(folder.path(), 0, &[("CULEAK_REPORT", "."), ("CULEAK_SUPPRESSIONS", "gone.txt")]).stderr;
    assert!(
        ["gone.txt", "cannot write the text report", "never freed"].iter().all(|part| stderr.contains(part)),
        "{stderr}"
    );
}

#[test]
fn only_a_zero_status_is_replaced() {
    for (status, fail_on, expected) in
        [(0, "error", Some(9)), (0, "note", Some(9)), (0, "growth", None), (3, "leak", None)]
    {
        let vars = [("CULEAK_REPORT", "none"), ("CULEAK_ERROR_EXITCODE", "9"), ("CULEAK_FAIL_ON", fail_on)];
        assert_eq!(exit_in(Path::new("/"), status, &vars), AtExit { stderr: String::new(), exit_code: expected });
    }
}
