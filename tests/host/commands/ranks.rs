//! One report for many processes.

use std::fs;

use culeak_record::Process;

use super::support::{json, run, service};
use crate::harness::{Program, Sandbox, assert_contains};

fn eight_ranks(leaking: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let script = r#"for rank in 0 1 2 3 4 5 6 7; do RANK=$rank "$0" & done; wait"#;
    let output = sandbox.output(run(&sandbox, &["sh", "-c", script, &service()]).env("LEAKING_RANKS", leaking));
    (sandbox, output.success().stderr)
}

#[test]
fn one_finding_stands_for_the_ranks_that_share_it() {
    for (leaking, words) in [("3", "only rank 3"), ("0124567", "in 7 of 8 ranks (0, 1, 2, 4, 5, 6, 7)")] {
        let (sandbox, text) = eight_ranks(leaking);
        assert_contains(&text, words);
        assert_eq!((text.matches("error[").count(), json(&sandbox).processes.len()), (1, 8));
    }
}

#[test]
fn the_earliest_failure_comes_first() {
    let failing = |rank: &str| Program::new("out_of_memory.c").env("RANK", rank).status(1);
    let first = failing("2").run();
    ["0", "1"].into_iter().for_each(|rank| drop(failing(rank).run_after(&first)));
    let text = first.sandbox.culeak(&["report", "records"]).success().stdout;
    assert_contains(&text, "in all 3 ranks; the figures are those of rank 2");
}

#[test]
fn records_from_several_hosts_make_one_report() {
    let (sandbox, _) = eight_ranks("5");
    let (here, there) = (Process::this_host(), "Z".repeat(Process::this_host().len()));
    let find = |record: &[u8], text: &str| record.windows(text.len()).position(|part| part == text.as_bytes());
    for path in sandbox.list("records").iter().map(|name| sandbox.path("records").join(name)) {
        let mut record = fs::read(&path).unwrap();
        if find(&record, r#""rank":5"#).is_some() {
            let start = find(&record, &format!(r#""host":"{here}""#)).unwrap() + r#""host":""#.len();
            record[start..][..here.len()].copy_from_slice(there.as_bytes());
            fs::write(path, record).unwrap();
        }
    }
    fs::write(sandbox.path("records/cut.culeak"), "").unwrap();
    let output = sandbox.culeak(&["report", "records"]).success();
    assert_contains(&output.stdout, "8 processes on 2 hosts");
    assert_contains(&output.stdout, &format!("only rank 5 on {there}"));
    assert_contains(&output.stderr, "cut.culeak: the file is empty");
}

#[test]
fn reading_on_several_threads_loses_no_record_and_keeps_their_order() {
    let (sandbox, _) = eight_ranks("3");
    for (name, copy) in sandbox.list("records").iter().flat_map(|name| (0..7).map(move |copy| (name, copy))) {
        fs::copy(sandbox.path("records").join(name), sandbox.path(&format!("records/{copy}-{name}"))).unwrap();
    }
    let read = || sandbox.culeak(&["report", "--format", "json", "records"]).success().stdout;
    let whole: serde_json::Value = serde_json::from_str(&read()).unwrap();
    assert_eq!(whole["findings"][0]["processes"], serde_json::json!((24..32).collect::<Vec<_>>()));
    assert!(whole["processes"].as_array().unwrap().len() == 64 && read() == read());
}

#[test]
fn a_worker_of_lightning_on_a_later_node_learns_its_rank_from_the_jobs_communicator() {
    for (world_size, rank) in [("8", Some(6)), ("16", None)] {
        let worker = Program::new("edges/newer.c").arg("suspend").env("NODE_RANK", "1").env("LOCAL_RANK", "2");
        let run = worker.env("WORLD_SIZE", world_size).run();
        let record = run.sandbox.path(&format!("records/{}.culeak", run.pid));
        let ranks = [culeak_record::open(&record).unwrap().process.rank, culeak_record::peek(&record).unwrap().0.rank];
        assert_eq!(ranks, [rank; 2]);
    }
}
