//! The functions of `include/culeak.h`.

use serde_json::Value;

use crate::harness::{KIB, MIB, Program, Site};

fn sites(json: &str) -> Vec<Site> {
    serde_json::from_str(json).unwrap()
}

#[test]
fn only_what_was_made_since_the_mark_and_is_still_live_is_listed() {
    let run = Program::new("since.c").run();
    let [unstarted, at_mark, since, ever, kept] = run.stdout.lines().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!([unstarted, at_mark], ["[]", "[]"]);

    let [taken, staging] = &sites(since)[..] else { panic!("{since}") };
    assert!(taken.stack[0].is_at("@take") && staging.stack[0].is_at("@staging"));
    assert_eq!([taken.live(), staging.live()], [(2, 2 * MIB), (1, KIB)]);
    let mut kept: Vec<u64> = serde_json::from_str(kept).unwrap();
    kept.sort_unstable();
    assert_eq!(serde_json::from_str::<Value>(since).unwrap()[0]["addresses"], Value::from(kept));

    let reported = run.site("device", "@take");
    assert_eq!((&taken.key, reported.live()), (&reported.key, (4, 4 * MIB)));
    assert_eq!(sites(ever).iter().find(|site| site.key == taken.key).unwrap().live(), (4, 4 * MIB));
}

#[test]
fn filters_apply() {
    let run = Program::new("since.c").env("CULEAK_MIN_SIZE", "1MiB").run();
    let since = sites(run.stdout.lines().nth(2).unwrap());
    assert_eq!(since.iter().map(Site::live).collect::<Vec<_>>(), [(2, 2 * MIB)]);
}

#[test]
fn asking_starts_no_record_and_a_program_runs_without_the_library() {
    let program = Program::new("since.c").arg("idle");
    let run = program.run();
    assert_eq!((run.stdout.as_str(), run.stderr.as_str(), run.sandbox.list("records").len()), ("[]\n", "", 0));
    assert_eq!(program.run_bare().stdout, "unwatched\n");
}
