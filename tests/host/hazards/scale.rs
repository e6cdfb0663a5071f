//! Many allocations, many stacks and long runs.

use culeak_record::layout::SITE_LIMIT;

use super::{device_memory, hazard, library, record_of};
use crate::harness::{Run, assert_contains};

fn run(allocations: usize, stacks: usize) -> Run {
    hazard("scale.c", &[]).arg(allocations.to_string()).arg(stacks.to_string()).without_env("CULEAK_JSON").run()
}

#[test]
fn a_million_live_allocations_from_65_536_stacks_stay_exact() {
    let run = run(1 << 20, 1 << 16);
    let record = record_of(&run);
    assert_eq!((device_memory(&record), &record.notes[..]), ((1 << 16, 1 << 20), &[][..]));
    assert_eq!(record.sites.iter().filter(|site| site.live.count == 16).count(), 1 << 16);
    assert_contains(&run.stderr, "1,048,576");
}

#[test]
fn past_the_site_limit_one_note_says_so_and_the_totals_stay_true() {
    let run = run(SITE_LIMIT + 5000, SITE_LIMIT + 5000);
    // The context has one of the sites, and one more counts all that came too late.
    assert_eq!(device_memory(&record_of(&run)), (SITE_LIMIT, SITE_LIMIT as u64 + 5000));
    assert_eq!(run.stderr.matches("stacks past the first 262,144 were counted together").count(), 1);
}

#[test]
fn ten_times_the_run_gives_no_larger_a_record() {
    let [short, long] = [200, 2000].map(|steps| {
        let run = hazard("long_run.c", &[]).arg(steps.to_string()).arg(library("twin.c", &[])).run();
        let (bytes, record) =
            (std::fs::read(run.sandbox.path(&format!("records/{}.culeak", run.pid))), record_of(&run));
        (bytes.unwrap().len(), record.sites.len(), record.frames.len(), record.modules.len())
    });
    assert_eq!(short, long);
}
