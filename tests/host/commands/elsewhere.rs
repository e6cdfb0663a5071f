//! A record that is read where the program's files are not.

use std::fs;

use super::support::run;
use crate::harness::{
    Process, Program, Sandbox, assert_contains, assert_lacks, compile, compile_as, file_and_line, source,
};

const LOADER: &str = "commands/loader.cpp";
const MISSING: &str = "are not here as they were";

/// A sandbox with its own copy of the loader, its pool and its source, which [`move_away`] removes.
fn with_loader() -> Sandbox {
    let sandbox = Sandbox::new();
    let copy = sandbox.path("loader.cpp");
    fs::copy(source(LOADER), &copy).unwrap();
    let renaming = format!("-fdebug-prefix-map={}={}", source("commands").display(), copy.parent().unwrap().display());
    let pool = compile_as(LOADER, "pool.so", &["-DPOOL", "-shared", "-g0", "-Wl,-soname,$ORIGIN/pool.so"]);
    fs::copy(&pool, sandbox.path("pool.so")).unwrap();
    fs::copy(compile(LOADER, &[&renaming, pool.to_str().unwrap()]), sandbox.path("loader")).unwrap();
    sandbox
}

fn move_away(sandbox: &Sandbox) {
    ["loader", "pool.so", "loader.cpp"].into_iter().for_each(|name| fs::remove_file(sandbox.path(name)).unwrap());
}

fn rules_and_sites(process: Process) -> Vec<(String, String, Vec<u64>)> {
    process.findings.into_iter().map(|finding| (finding.rule, finding.severity, finding.sites)).collect()
}

#[test]
fn a_record_that_nothing_has_reported_on_gives_the_same_findings_and_one_note() {
    for (mode, status, leaks) in [("exits", 0, 3), ("killed", -9, 0)] {
        let sandbox = with_loader();
        let program = Program::at(sandbox.path("loader")).arg(mode).status(status);
        let run = program.env("CULEAK_REPORT", "none").without_env("CULEAK_JSON").run();
        let here = run.recorded().only();
        assert_eq!((here.findings_of("leak").len(), here.findings_of("growth").len()), (leaks, 0), "{mode}");
        assert_lacks(&run.sandbox.culeak(&["report", "records"]).stdout, MISSING);

        move_away(&sandbox);
        assert_eq!(rules_and_sites(run.recorded().only()), rules_and_sites(here), "{mode}");
        let text = run.sandbox.culeak(&["report", "records"]).stdout;
        assert_eq!(text.matches(MISSING).count(), 1, "{text}");
        assert_contains(&text, "when the program ran: loader");
    }
}

#[test]
fn the_records_that_a_run_keeps_need_no_other_file() {
    let sandbox = with_loader();
    sandbox.output(&mut run(&sandbox, &["--dir", "kept", "./loader"])).success();
    let report = |format| sandbox.culeak(&["report", "--format", format, "kept"]).success().stdout;
    let here = [report("text"), report("json")];
    assert_contains(&here[0], &file_and_line(LOADER, "@labels"));
    assert_contains(&here[0], "MUST(cuMemAlloc_v2(&buffer, 8 * MiB));\n");
    move_away(&sandbox);
    assert_eq!([report("text"), report("json")], here);
}

#[test]
fn a_snapshot_needs_no_other_file() {
    let sandbox = with_loader();
    let program = Program::at(sandbox.path("loader")).arg("killed").status(-9);
    let run = program.run();
    let record = format!("records/{}", run.sandbox.list("records")[0]);
    run.sandbox.culeak(&["snapshot", &record, "-o", "copy.culeak"]).success();
    move_away(&sandbox);
    let text = run.sandbox.culeak(&["report", "copy.culeak"]).success().stdout;
    assert_contains(&text, &file_and_line(LOADER, "@batch"));
    assert_lacks(&text, MISSING);
}
