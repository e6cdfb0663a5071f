//! Totals stay exact, and nothing deadlocks, whatever other threads do.

use super::{counts, device_memory, hazard, record_of};
use crate::harness::{CONTEXT_BYTES, MIB};

#[test]
fn racy_an_address_goes_to_another_thread_before_its_free_returns() {
    let run = hazard("handed_address.c", &[]).env("SIMCUDA_FREE_PAUSE_MS", "10").run();
    assert_eq!((counts(&run, "@given"), counts(&run, "@taken")), ((0, 5), (5, 5)));
    assert_eq!((run.site("device", "@given").peak_bytes, run.findings_of("invalid_free").len()), (MIB, 0));
}

#[test]
fn racy_threads_free_what_others_allocated() {
    let run = hazard("contention.c", &[]).run();
    assert_eq!((counts(&run, "@traded"), run.findings_of("invalid_free").len()), ((1, 80_000), 0));
}

#[test]
fn racy_peaks_are_exact_while_threads_contend() {
    let run = hazard("rings.c", &[]).run();
    assert_eq!((run.site("block", "@ring").peak_bytes, run.device(0).peak_bytes), (80 * MIB, CONTEXT_BYTES + 80 * MIB));
}

#[test]
fn racy_a_callback_uses_cuda_and_waits_for_a_thread_that_does() {
    let run = hazard("waiting_callback.c", &[]).run();
    assert_eq!(
        (run.site("device", "@callback").live(), run.site("device", "@helper").live()),
        ((1, MIB), (1, 2 * MIB))
    );
}

#[test]
fn our_work_is_no_cancellation_point() {
    assert_eq!(device_memory(&record_of(&hazard("cancelled.c", &[]).run_unchanged())), (2002, 2001));
}
