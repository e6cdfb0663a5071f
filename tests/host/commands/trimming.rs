//! The default folder is trimmed, but not of records that somebody still needs.

use std::fs::File;
use std::io::{self, Write};

use super::support::{complaints, json, run, service};
use crate::harness::{MIB, Sandbox};

fn default_folder() -> String {
    format!("tmp/culeak-{}", rustix::process::geteuid().as_raw())
}

/// Makes each record too large for the folder, with zeros that take no room. Then starts a run, which trims.
fn crowd(sandbox: &Sandbox) {
    for name in sandbox.list(&default_folder()) {
        let record = File::options().write(true).open(sandbox.path(&default_folder()).join(name));
        record.unwrap().set_len(300 * MIB).unwrap();
    }
    sandbox.output(sandbox.culeak_command().args(["run", "true"]).env_remove("CULEAK_DIR")).success();
}

#[test]
fn a_run_that_is_still_going_keeps_the_records_of_its_ended_processes() {
    let (sandbox, (reader, mut input)) = (Sandbox::new(), io::pipe().unwrap());
    let mut command = run(&sandbox, &["sh", "-c", r#""$0"; echo waiting; read line"#, &service()]);
    let mut first = sandbox.start(command.env_remove("CULEAK_DIR").stdin(reader));
    first.wait_for("waiting");
    crowd(&sandbox);
    writeln!(input).unwrap();
    first.wait().success();
    assert_eq!(complaints(&json(&sandbox)), ["growth"]);

    crowd(&sandbox);
    assert_eq!(sandbox.list(&default_folder()), [""; 0], "once the run is over, they can go");
}

#[test]
fn the_records_of_killed_jobs_are_kept_longer_but_not_without_bound() {
    let sandbox = Sandbox::new();
    for _ in 0..6 {
        assert_eq!(sandbox.output(run(&sandbox, &[&service(), "killed"]).env_remove("CULEAK_DIR")).status, -9);
    }
    crowd(&sandbox);
    assert_eq!(sandbox.list(&default_folder()).len(), 4);
}
