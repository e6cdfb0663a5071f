//! The same blocks, by way of the journal and straight to their tallies, must make the same record at every instant.

use culeak_record::{Kind, Role, Snapshot};
use culeak_report::pools::PYTORCH;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Both;
use crate::ledger::{ContextId, Ending, Key, Resource, Upkeep};

#[derive(Clone, Copy, Debug)]
enum Step {
    Make { line: u32, slot: u64, bytes: u64 },
    Free { slot: u64, ending: Ending },
    Launch(u64),
    Read,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        60 => (0..6_u32, 0..400_u64, 1..1_u64 << 30).prop_map(|(line, slot, bytes)| Step::Make { line, slot, bytes }),
        50 => (0..400_u64).prop_map(|slot| Step::Free { slot, ending: Ending::Freed }),
        10 => (0..400_u64).prop_map(|slot| Step::Free { slot, ending: Ending::Collected }),
        1 => (0..400_u64).prop_map(|slot| Step::Free { slot, ending: Ending::Reclaimed }),
        10 => (1..500_u64).prop_map(Step::Launch),
        2 => Just(Step::Read),
    ];
    prop::collection::vec(step, 200..2000)
}

/// As the recorder does it. Returns whether the journal took the step.
fn play(both: &mut Both, step: Step, uses_journal: bool) -> bool {
    let key = |slot: u64| Key::block(&PYTORCH.blocks, 512 * (slot + 1));
    let appended = match step {
        Step::Make { line, slot, bytes } => {
            let (site, ledger) = (both.site(Kind::Block, Role::Program, line % 2, line), &both.ledger);
            uses_journal.then(|| ledger.append_block(site.index, key(slot), bytes, 1.0)).flatten().or_else(|| {
                let block = Resource { key: key(slot), bytes, context: ContextId::NONE };
                ledger.catch_up().and_then(|()| ledger.make(site, block, 1.0)).unwrap();
                None
            })
        }
        Step::Free { slot, ending } => {
            let ledger = &both.ledger;
            uses_journal.then(|| ledger.append_free(key(slot), ending)).flatten().or_else(|| {
                ledger.catch_up().and_then(|()| ledger.resources.end(key(slot), ending)).unwrap();
                None
            })
        }
        Step::Launch(calls) => {
            both.ledger.accounts.count_work(calls, 1.0);
            None
        }
        Step::Read => None,
    };
    if appended == Some(Upkeep::CatchUp) {
        both.ledger.catch_up().unwrap();
    }
    appended.is_some()
}

fn snapshot(both: &Both) -> Snapshot {
    both.ledger.book.lock().writer.contents().snapshot().unwrap()
}

/// Only the writer marks highs, and a new high brings the next survey forward.
fn without_highs(mut snapshot: Snapshot) -> String {
    snapshot.sites.iter_mut().for_each(|site| (site.highs, site.uses) = Default::default());
    format!("{snapshot:?}")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_reader_cannot_tell_whether_blocks_went_through_the_journal(steps in steps()) {
        let (mut journaled, mut direct, mut taken) = (Both::new(100), Both::new(100), 0);
        for &step in &steps {
            taken += usize::from(play(&mut journaled, step, true));
            play(&mut direct, step, false);
            if matches!(step, Step::Read) {
                prop_assert_eq!(without_highs(snapshot(&journaled)), without_highs(snapshot(&direct)));
            }
        }
        prop_assert!(taken > steps.len() / 4);
        journaled.ledger.catch_up().unwrap();
        let highs = |both| Vec::from_iter(snapshot(both).sites.into_iter().map(|site| site.highs));
        prop_assert_eq!(highs(&journaled), highs(&direct));
        prop_assert_eq!(without_highs(snapshot(&journaled)), without_highs(snapshot(&direct)));
    }
}
