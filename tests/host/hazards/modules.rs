//! Lines stay right, or are left out, when the code that they name has moved or changed.

use std::fs;

use super::{counts, hazard, library};
use crate::harness::{MIB, Process};

const BUILD_IDS: [&str; 2] = ["-Wl,--build-id", "-Wl,--build-id=none"];

fn twins(flags: &[&str]) -> [Vec<u8>; 2] {
    ["-DFIRST", "-DSECOND"].map(|which| fs::read(library("twin.c", &[&[which], flags].concat())).unwrap())
}

#[track_caller]
fn assert_no_line_in_the_plugin(process: &Process) {
    let site = process.site("device", "@caller");
    let frame = &site.stack[0];
    assert_eq!((site.live(), frame.line, &frame.file), ((1, MIB), None, &None));
    assert!(frame.module.as_ref().unwrap().ends_with("plugin.so"), "{frame:?}");
}

#[test]
fn a_plugin_that_takes_the_addresses_of_another_has_its_own_lines() {
    // Without the start files, a library does not announce itself.
    for flags in [BUILD_IDS[0], BUILD_IDS[1], "-nostartfiles"] {
        let [first, second] = twins(&[flags]);
        let program = hazard("swapped_plugins.c", &[]).file("a.so", first).file("b.so", second);
        let run = ["./a.so", "./b.so"].repeat(3).iter().fold(program, |program, name| program.arg(name)).run();
        let found = ["@first", "@second"].map(|place| run.site("device", place).live());
        assert_eq!(found, [(3, 3 * MIB), (3, 6 * MIB)], "{flags}");
    }
}

#[test]
fn a_relative_dlopen_survives_a_chdir() {
    for flags in BUILD_IDS {
        let [first, second] = twins(&[flags]);
        let run = hazard("moved_plugin.c", &[]).arg("chdir").file("plugin.so", first).file("other.so", second).run();
        assert_eq!((counts(&run, "@first"), counts(&run.recorded().only(), "@first")), ((1, 1), (1, 1)), "{flags}");
    }
}

#[test]
fn a_binary_rebuilt_during_or_after_the_run_gives_its_old_line_or_none() {
    for flags in BUILD_IDS {
        let [first, second] = twins(&[flags]);
        let program = hazard("moved_plugin.c", &[]).file("plugin.so", first).file("other.so", second.clone());
        assert_no_line_in_the_plugin(&program.clone().arg("rename").run());

        let reported = program.clone().arg("chdir").run();
        let silent = program.arg("chdir").env("CULEAK_REPORT", "none").without_env("CULEAK_JSON").run();
        [&reported, &silent].iter().for_each(|run| fs::write(run.sandbox.path("plugin.so"), &second).unwrap());
        assert_eq!(counts(&reported.recorded().only(), "@first"), (1, 1), "{flags}");
        assert_no_line_in_the_plugin(&silent.recorded().only());
    }
}
