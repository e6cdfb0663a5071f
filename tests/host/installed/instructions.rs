//! Bounds the instructions that the library adds to the commonest calls. Unlike times, they are the same on every run.

use super::paths;
use crate::harness::{Program, Run, compile, source};

/// In the order in which the program makes them, under 50 native frames and 12 of Python's.
const MOST_INSTRUCTIONS: [(&str, u64); 4] =
    [("a tensor", 1600), ("its free", 340), ("posting both", 400), ("a launch", 120)];
const BATCHES: usize = 60;
const CALLS_IN_A_BATCH: u64 = 100;

/// The median leaves out the batches in which a site was new or a sample was due.
fn instructions(run: &Run, call: usize) -> u64 {
    let of_batch = |batch: usize| {
        let dump = run.sandbox.read(&format!("counts.{}", 1 + batch * MOST_INSTRUCTIONS.len() + call));
        dump.lines().find_map(|line| line.strip_prefix("totals: ")).unwrap().parse().unwrap()
    };
    let mut counts: Vec<u64> = (0..BATCHES).map(of_batch).collect();
    counts.sort_unstable();
    counts[BATCHES / 2] / CALLS_IN_A_BATCH
}

#[test]
#[ignore = "needs valgrind and Python"]
fn a_tensor_a_free_and_a_launch_take_few_instructions() {
    let flags = ["--tool=callgrind", "--toggle-collect=counted", "--dump-after=counted", "--callgrind-out-file=counts"];
    let program = flags
        .into_iter()
        .fold(Program::at("valgrind"), Program::arg)
        .arg(paths("TEST_PYTHONS").pop().unwrap())
        .arg(source("python/routine_calls.py"))
        .arg(compile("routine_calls.cpp", &["-shared", "-lc10"]));
    let (bare, watched) = (program.run_bare(), program.run());
    assert_eq!(watched.site("block", "@tensor").total_count, BATCHES as u64 * CALLS_IN_A_BATCH);
    let added = Vec::from_iter(
        MOST_INSTRUCTIONS
            .into_iter()
            .enumerate()
            .map(|(call, (name, most))| (name, instructions(&watched, call) - instructions(&bare, call), most)),
    );
    println!("{added:?}");
    assert!(added.iter().all(|(_, added, most)| added <= most), "the calls, their instructions and bounds: {added:?}");
}
