//! Where use is unknown. The ledger's tests have the shapes whose use it records.

use culeak_record::{Holder, Kind, Role, Sighting, SiteId, Step};

use crate::testing::{MIB, Program};
use crate::{Reason, Reporter, Rule, Settings, Suppressions};

/// A site that has made so many objects, each after some other work.
fn keeping(kind: Kind, objects: u64, bytes: u64, work: u64) -> (Program, SiteId, SiteId) {
    let mut program = Program::new();
    let (kept, scratch) = (program.site(kind), program.site(Kind::Device));
    for _ in 0..objects {
        program.churn(scratch, work);
        program.make(kept, bytes);
    }
    (program, kept, scratch)
}

fn certainty(program: &Program) -> Option<bool> {
    program.report().sites[0].certain
}

#[test]
fn a_rise_is_growth_if_it_went_on_to_the_end_and_else_a_warning_if_it_matters() {
    for (bytes, work_after, expected) in [(MIB, 0, Some(true)), (10 * MIB, 500, Some(false)), (MIB / 2, 500, None)] {
        let (mut program, _, scratch) = keeping(Kind::Pinned, 100, bytes, 6);
        program.churn(scratch, work_after);
        assert_eq!(certainty(&program), expected, "{bytes} bytes, then {work_after}");
    }
}

#[test]
fn time_after_a_rise_is_no_evidence_unless_launches_went_uncounted() {
    for (objects, is_format_1) in [(40, false), (40, true), (499, false), (499, true)] {
        let (mut program, ..) = keeping(Kind::Device, objects, MIB, 0);
        (program.tail_seconds, program.is_format_1) = (60.0, is_format_1);
        assert_eq!(certainty(&program), (!is_format_1).then_some(true));
    }
}

#[test]
fn a_slow_end_does_not_excuse_a_rise_that_ran_out_of_memory() {
    let (mut program, kept, _) = keeping(Kind::Device, 50, MIB, 0);
    program.fail(kept, MIB);
    (program.tail_seconds, program.is_format_1) = (60.0, true);
    assert_eq!(certainty(&program), Some(true));
}

#[test]
fn a_few_that_were_made_in_one_go_are_no_error() {
    for (objects, work, expected) in [(5, 0, None), (30, 0, Some(false)), (5, 10, Some(true)), (40, 0, Some(true))] {
        assert_eq!(certainty(&keeping(Kind::Pinned, objects, 4 * MIB, work).0), expected, "{objects}, {work}");
    }
}

#[test]
fn a_set_of_streams_is_not_growth() {
    for streams in 8..=24 {
        assert_eq!(certainty(&keeping(Kind::Stream, streams, 1, 0).0), None);
    }
}

#[test]
fn a_closed_pool_may_take_a_few_segments() {
    for (segments, bytes, grows) in [(12, MIB, false), (12, 100 * MIB, false), (100, MIB / 4, true)] {
        let mut program = Program::new();
        let pool = program.site_at(Kind::Device, "cuMemAlloc", &["tsl::BFCAllocator::Extend /usr/include/bfc.h:1"]);
        (0..segments).for_each(|_| program.make(pool, bytes));
        assert_eq!(program.rules().contains(&Rule::Growth), grows, "{segments} of {bytes} bytes");
    }
}

/// The corpus has no holders, and shows the need for the other acquittals.
#[test]
fn without_its_acquittal_a_bounded_rise_is_a_finding() {
    let held_by = |step: Step| {
        let (mut program, kept, _) = keeping(Kind::Device, 100, MIB, 6);
        program.snapshot.devices[0].info.capacity = Some(1024 * MIB);
        program.edit(kept).holder = Some(Sighting { holder: Holder::at(vec![vec![step]]), objects: 100 });
        program
    };
    let (mut of_library, kept, scratch) = keeping(Kind::Device, 100, 10 * MIB, 6);
    of_library.edit(kept).role = Role::Library;
    of_library.churn(scratch, 500);
    let (mut sorted, batch, activation) = keeping(Kind::Device, 1, MIB, 0);
    for length in 2..200 {
        sorted.make(batch, length * MIB);
        sorted.free(batch, (length - 1) * MIB);
        sorted.make(activation, length * MIB);
        sorted.free(activation, length * MIB);
    }
    let programs = [
        (Reason::BoundedHolder, held_by(Step::Bound { limit: 500 })),
        (Reason::Garbage, held_by(Step::Cycle { name: None })),
        (Reason::OwnersCache, of_library),
        (Reason::LongerInput, sorted),
    ];
    for (acquittal, program) in programs {
        let (settings, suppressions) = (Settings::default(), Suppressions::default());
        let [with, without] = [None, Some(acquittal)]
            .map(|left_out| Reporter::new(&settings, &suppressions).without(left_out).report(program.finish(), None));
        assert!(with.sites[0].reasons.contains(&acquittal) && with.sites[0].certain.is_none(), "{acquittal}");
        assert!(without.sites[0].certain.is_some(), "{acquittal}");
    }
}
