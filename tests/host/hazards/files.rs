//! Disks that fail, descriptors that are closed or reused, and who may read a record.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::Path;
use std::rc::Rc;

use culeak_record::Note;

use super::{counts, device_memory, hazard, library, record_of};
use crate::harness::{Program, Run, Sandbox, assert_contains, shim};

fn failing_disk(failure: &str) -> Program {
    hazard("failing_disk.c", &["-rdynamic"]).arg(failure).without_env("CULEAK_JSON")
}

#[track_caller]
fn assert_one_complaint_and_a_whole_report(run: &Run, cause: &str) {
    let complaints: Vec<_> = run.stderr.lines().filter(|line| line.contains("cannot keep a record")).collect();
    assert!(matches!(complaints[..], [only] if only.contains(cause)), "{complaints:?}");
    assert_contains(&run.stderr, "4,096");
}

#[test]
fn a_disk_that_fails_from_the_start_leaves_an_empty_file_at_most() {
    for (failure, cause) in [("full", "No space left"), ("limited", "too large"), ("no_descriptors", "open files")] {
        let run = failing_disk(failure).run();
        assert_one_complaint_and_a_whole_report(&run, cause);
        let left: Vec<_> =
            run.sandbox.list("records").iter().map(|name| run.sandbox.read(&format!("records/{name}"))).collect();
        assert_eq!(left, vec![""; usize::from(failure != "no_descriptors")]);
    }
}

#[test]
fn a_disk_that_fails_later_leaves_a_record_that_says_so() {
    for (failure, cause) in [("full", "No space left"), ("limited", "too large"), ("no_descriptors", "open files")] {
        let run = failing_disk(failure).arg("later").run();
        assert_one_complaint_and_a_whole_report(&run, cause);
        let record = record_of(&run);
        assert!(matches!(&record.notes[..], [Note::FileIncomplete { reason }] if reason.contains(cause)));
        assert!(device_memory(&record).0 > 100);
    }
}

#[test]
fn no_write_of_ours_raises_sigxfsz() {
    let run = failing_disk("forbidden").env("CULEAK_JSON", "report.json").run();
    assert_eq!((run.stderr.as_str(), run.sandbox.read(&format!("records/{}.culeak", run.pid))), ("", String::new()));
}

#[test]
fn a_folder_that_cannot_be_made_or_vanishes_costs_one_complaint() {
    let run = failing_disk("none").file("plain", "").env("CULEAK_DIR", "plain/records").run();
    assert_one_complaint_and_a_whole_report(&run, "Not a directory");
    assert_one_complaint_and_a_whole_report(&failing_disk("vanished").arg("later").run(), "No such file");
}

#[test]
fn closed_standard_descriptors_stay_free_for_the_program() {
    let run = hazard("closed_streams.c", &[]).arg("reopened").without_env("CULEAK_JSON").status(7).run();
    assert_eq!(["zero", "one", "two"].map(|name| run.sandbox.read(name)), [""; 3]);
    assert_eq!(device_memory(&record_of(&run)), (4096, 4096));
}

#[test]
fn racy_writes_to_closed_descriptors_never_reach_the_record() {
    let run = hazard("closed_streams.c", &[]).arg("chatter").without_env("CULEAK_JSON").env("CULEAK_REPORT", "none");
    assert_eq!(device_memory(&record_of(&run.status(7).run())), (4096, 4096));
}

#[test]
fn stderr_as_a_broken_pipe_raises_no_sigpipe() {
    let program = hazard("closed_streams.c", &[]).arg("pipe").without_env("CULEAK_JSON");
    assert_eq!(device_memory(&record_of(&program.env("CULEAK_TOP", "many").status(7).run())), (4096, 4096));
}

#[test]
fn a_daemon_that_reuses_every_descriptor_keeps_its_data() {
    let run = hazard("daemon.c", &[]).without_env("CULEAK_JSON").env("CULEAK_DIR", "records").run();
    assert!((0..64).all(|file| run.sandbox.read(&format!("home/{file}")) == "data"));
    assert_eq!(device_memory(&record_of(&run)), (4097, 4097));
}

#[test]
fn errno_is_untouched() {
    let program = hazard("errno.c", &[]).arg(library("twin.c", &[]));
    for program in [program.clone(), program.env("CULEAK_DIR", "/dev/null/records").env("SIMCUDA_NVML", "off")] {
        assert_eq!(counts(&program.run_unchanged(), "@kept"), (1, 1));
    }
}

#[test]
fn records_are_private_whatever_the_umask() {
    let run = hazard("traces.c", &["-DUSE_CUDA"]).without_env("CULEAK_DIR").without_env("CULEAK_JSON").run();
    let folder = run.sandbox.path("tmp").join(&run.sandbox.list("tmp")[0]);
    let mode = |path: &Path| path.metadata().unwrap().mode() & 0o777;
    assert_eq!((mode(&folder), mode(&folder.join(format!("{}.culeak", run.pid)))), (0o700, 0o600));
}

#[test]
fn a_planted_default_folder_is_passed_over() {
    let user = rustix::process::geteuid();
    let open_to_all = |path: &Path| fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
    let link = |path: &Path| fs::remove_dir(path).and_then(|()| symlink("../home", path)).unwrap();
    // Only root can give a folder away. Anyone else leaves it open to all instead.
    let anothers = |path: &Path| if user.is_root() { chown(path, Some(1), None).unwrap() } else { open_to_all(path) };
    for plant in [&open_to_all as &dyn Fn(&Path), &link, &anothers] {
        let (sandbox, planted) = (Rc::new(Sandbox::new()), format!("tmp/culeak-{}", user.as_raw()));
        fs::create_dir(sandbox.path(&planted)).unwrap();
        plant(&sandbox.path(&planted));
        let program = hazard("interposed.c", &[]).without_env("CULEAK_DIR");
        let run = program.run_in(sandbox, Some(shim().as_ref()), |_, _| {});
        assert_eq!(run.sandbox.list(&planted), [""; 0]);
        assert_eq!(run.sandbox.list(&format!("{planted}.2")), [format!("{}.culeak", run.pid)]);
    }
}

#[test]
fn racy_a_record_that_is_truncated_stops_the_recording_and_not_the_program() {
    for (length, handler) in [("0", "none"), ("0", "plain"), ("4096", "informed"), ("300000", "none")] {
        let program = hazard("bus_errors.c", &[]).arg(length).arg(handler);
        let run = program.env("CULEAK_ERROR_EXITCODE", "3").status(3).run();
        assert_eq!(run.stdout, "survived\n");
        assert_contains(&run.stderr, "the record's file was truncated");
    }
}

#[test]
fn any_other_sigbus_goes_where_it_would_have_gone() {
    let cases = [("fault", "none", -7), ("sent", "none", -7), ("fault", "plain", 20), ("fault", "informed", 21)];
    for (cause, handler, status) in cases {
        hazard("bus_errors.c", &[]).arg(cause).arg(handler).status(status).run_unchanged();
    }
}
