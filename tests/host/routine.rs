//! Blocks from lines that the library already knows, which reach the record by way of its journal.

use std::rc::Rc;

use rustix::process::Signal;

use crate::harness::{KIB, Process, Program, Sandbox, assert_within, compile, shim};

const STEPS: u64 = 5003;

fn program(mode: &str) -> Program {
    Program::with_flags("routine_blocks.c", &["-lc10"]).arg(mode)
}

#[track_caller]
fn assert_exact(process: &Process, threads: u64) {
    let sums = |place| {
        let sites = process.sites_at("block", place);
        [sites.iter().map(|site| site.total_count).sum::<u64>(), sites.iter().map(|site| site.live_bytes).sum()]
    };
    let kept = (0..STEPS).filter(|step| step * step % 7 < 2).count() as u64;
    assert_eq!([sums("@passing"), sums("@kept")], [[threads * STEPS, 0], [threads * kept, threads * kept * KIB]]);
}

#[test]
fn counts_are_exact_at_exit_and_across_threads() {
    assert_exact(&program("exits").run(), 1);
    assert_exact(&program("threads").env("SIMCUDA_DEVICES", "4").run(), 4);
}

#[test]
fn a_kill_loses_nothing_that_was_still_in_the_journal() {
    let (killed, exited) = (program("killed").status(-9).run().recorded().only(), program("exits").run());
    assert_exact(&killed, 1);
    assert_eq!(killed.device(0).peak_bytes, exited.device(0).peak_bytes);
    assert_eq!(killed.site("block", "@kept").verdict, "growing");
}

#[test]
fn a_process_that_has_come_to_rest_is_read_to_its_last_block() {
    program("waits").status(-9).run_while(|started, sandbox| {
        started.wait_for("waiting");
        assert_exact(&sandbox.recorded().only(), 1);
        started.signal(Signal::KILL);
    });
}

#[test]
fn a_block_counts_once_on_either_side_of_another_interposer() {
    let other = compile("hazards/profiler_interposer.cpp", &["-shared"]);
    for order in [[shim(), &other], [&other, shim()]] {
        let preload = std::env::join_paths(order).unwrap();
        assert_exact(&program("exits").run_in(Rc::new(Sandbox::new()), Some(&preload), |_, _| {}), 1);
    }
}

#[test]
fn blocks_are_not_taken_to_be_in_a_segment_that_has_been_freed() {
    assert_eq!(program("cut").run().site("block", "@cut").total(), (STEPS, STEPS * 256));
}

#[test]
fn racy_a_kill_at_any_instant_loses_no_call_that_had_returned() {
    let program = Program::new("hazards/killed_while_posting.c").status(-9);
    for _ in 0..100 {
        let run = program.run_while(|started, _| {
            started.wait_for("busy");
            started.signal(Signal::KILL);
        });
        let returned = u64::from_le_bytes(std::fs::read(run.sandbox.path("calls")).unwrap().try_into().unwrap());
        let record = culeak_record::open(&run.sandbox.path(&format!("records/{}.culeak", run.pid))).unwrap();
        let blocks = record.sites.iter().filter(|site| site.kind.is_block());
        let recorded: u64 = blocks.map(|site| 2 * site.total.count - site.live.count).sum();
        assert_within(recorded, returned..=returned + 1);
        assert_eq!(record.notes, []);
    }
}
