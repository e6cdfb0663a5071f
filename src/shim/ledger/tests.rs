//! Plays random events to the ledger and to a plain model, and compares the record with the model.

mod corpus;
mod journal;
mod model;
mod replay;
mod shapes;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::mem::{Discriminant, discriminant};

use culeak_record::captured::{Frame, SourceFrame, Stack};
use culeak_record::{Kind, Language, Note, Pointer, Process, Refusal, Role, Snapshot, Tick, Writer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::model::{Model, Thing, of};
use super::{Account, ContextId, Ending, Key, Ledger, Operation, Resource, Space};

const CONTEXT_BYTES: u64 = 500;
const CALLERS: [(Kind, Role); 4] = [
    (Kind::Device, Role::Program),
    (Kind::Array, Role::Program),
    (Kind::Pinned, Role::Program),
    (Kind::Device, Role::Library),
];

#[derive(Clone, Copy, Debug)]
enum Event {
    Make { line: u32, device: u32, address: u64, bytes: u64, outlives_context: bool },
    Free { address: u64, ending: Ending },
    Refuse { address: u64, offset: u64 },
    EndContext { device: u32 },
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let address = || (1..24_u64).prop_map(|slot| slot << 40);
    let bytes = prop_oneof![1..4_u64, 1..1_u64 << 20, 1..1_u64 << 36];
    let make = (0..8_u32, 0..2_u32, address(), bytes, prop::bool::weighted(0.2));
    let event = prop_oneof![
        30 => make.prop_map(|(line, device, address, bytes, outlives_context)| {
            Event::Make { line, device, address, bytes, outlives_context }
        }),
        15 => address().prop_map(|address| Event::Free { address, ending: Ending::Freed }),
        1 => address().prop_map(|address| Event::Free { address, ending: Ending::Reclaimed }),
        4 => (address(), 0..3_u64).prop_map(|(address, offset)| Event::Refuse { address, offset }),
        1 => (0..2_u32).prop_map(|device| Event::EndContext { device }),
    ];
    prop::collection::vec(event, 0..600)
}

fn key(id: u64) -> Key {
    Key { space: Space::Address, id }
}

struct Both {
    ledger: Ledger,
    model: Model,
    refusals: HashMap<Discriminant<Pointer>, Refusal>,
    stacks: BTreeSet<(Kind, u32, u32)>,
}

impl Both {
    fn new(site_limit: usize) -> Self {
        let writer = Writer::create(Err(io::ErrorKind::Unsupported.into()), &Process::default()).unwrap();
        let ledger = Ledger::new(writer, || 1.0);
        ledger.book.lock().site_limit = site_limit;
        Self { ledger, model: Model::default(), refusals: HashMap::new(), stacks: BTreeSet::new() }
    }

    fn site(&mut self, kind: Kind, role: Role, device: u32, line: u32) -> &'static Account {
        let (function, file) = ("step".into(), "train.py".into());
        let frame = Frame::Source(SourceFrame { language: Language::Python, function, file, line: Some(line) });
        let operation =
            Operation { kind, api: if role == Role::Library { "theirs" } else { "ours" }, device: Some(device) };
        self.stacks.insert((kind, device, line));
        self.ledger.accounts.of_stack(operation, role, &Stack { frames: vec![frame], is_cut: false }).unwrap()
    }

    /// In the model, a context's address is its device's number.
    fn context(&mut self, device: u32) -> ContextId {
        if self.ledger.contexts.primary(device).is_none() {
            let site = self.site(Kind::Context, Role::Program, device, 100);
            self.ledger.contexts.begin(site, device.into(), true, CONTEXT_BYTES).unwrap();
            self.model.make(thing(site, device.into(), CONTEXT_BYTES, None));
        }
        self.ledger.contexts.primary(device).unwrap().id
    }

    fn play(&mut self, event: Event) -> io::Result<()> {
        match event {
            // The driver never hands out an address that is in use.
            Event::Make { address, .. } if self.model.at(address).is_some_and(|thing| !thing.is_reclaimed) => {}
            Event::Make { line, device, address, bytes, outlives_context } => {
                let (kind, role) = CALLERS[line as usize % CALLERS.len()];
                let context = if outlives_context { ContextId::NONE } else { self.context(device) };
                let site = self.site(kind, role, device, line);
                self.ledger.make(site, Resource { key: key(address), bytes, context }, 1.0)?;
                self.model.make(thing(site, address, bytes, (!outlives_context).then_some(device)));
            }
            Event::Free { address, ending } => {
                self.ledger.resources.end(key(address), ending)?;
                if ending == Ending::Freed { self.model.free(address) } else { self.model.reclaim(address) }
            }
            Event::Refuse { address, offset } => self.refuse(address, offset)?,
            Event::EndContext { device } => {
                let Some(context) = self.ledger.contexts.primary(device) else { return Ok(()) };
                self.ledger.contexts.end(&context, Ending::Freed)?;
                self.model.end_context(device);
                self.model.free(device.into());
            }
        }
        Ok(())
    }

    fn refuse(&mut self, start: u64, offset: u64) -> io::Result<()> {
        let (site, address) = (self.site(Kind::Free, Role::Program, 0, 200).site, start + offset);
        if let Some(withdrawn) = self.ledger.resources.withdraw(key(address), Ending::Freed)? {
            self.ledger.resources.put_back(&withdrawn)?;
            self.model.refuse(address);
        }
        self.ledger.refusals.add(site, key(address), 1)?;
        let pointer = self.model.pointer(start, offset);
        let calls = 1 + self.refusals.get(&discriminant(&pointer)).map_or(0, |earlier| earlier.calls);
        self.refusals.insert(discriminant(&pointer), Refusal { site, calls, status: 1, address, pointer });
        Ok(())
    }

    fn play_and_compare(&mut self, events: &[Event]) -> Snapshot {
        events.iter().for_each(|&event| self.play(event).unwrap());
        let (snapshot, model) = (self.ledger.book.lock().writer.contents().snapshot().unwrap(), &self.model);
        let (live, reclaimed) = (model.sum(|_| true), model.sum(|thing| thing.is_reclaimed));
        for (id, site) in (0..).map(culeak_record::SiteId).zip(&snapshot.sites) {
            let device_peak = model.device_peaks.get(&site.device.filter(|_| site.kind.occupies_device()));
            assert_eq!((site.live, site.reclaimed), (of(&live, id), of(&reclaimed, id)), "live at {id:?}");
            assert_eq!((site.total, site.peak), (of(&model.totals, id), of(&model.peaks, id)), "total at {id:?}");
            assert_eq!(site.at_device_peak, device_peak.map(|peak| of(&peak.1, id)).unwrap_or_default(), "{id:?}");
            if site.kind == Kind::Free {
                assert_eq!(site.history, [], "history at {id:?}");
            } else if site.role != Role::Library {
                let history: Vec<_> = site.history.iter().map(|&tick| Tick { mean_birth: 0, ..tick }).collect();
                assert_eq!(history, model.history(id), "history at {id:?}");
            }
        }
        for device in [None, Some(0), Some(1)] {
            let held = model.sum(|thing| thing.device == device && !thing.is_reclaimed);
            assert_eq!(self.ledger.accounts.held(device), held.values().map(|amount| amount.bytes).sum::<u64>());
        }
        let refusals = snapshot.refusals.iter().map(|refusal| (discriminant(&refusal.pointer), refusal.clone()));
        assert_eq!(refusals.collect::<HashMap<_, _>>(), self.refusals);
        snapshot
    }
}

fn thing(site: &Account, address: u64, bytes: u64, context: Option<u32>) -> Thing {
    let (device, is_librarys) =
        (site.operation.device.filter(|_| site.operation.kind.occupies_device()), site.role == Role::Library);
    Thing { site: site.site, address: Some(address), bytes, device, context, is_librarys, is_reclaimed: false }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_record_agrees_with_the_model_at_any_moment(events in events()) {
        let mut both = Both::new(usize::MAX);
        for part in events.chunks(97) {
            let snapshot = both.play_and_compare(part);
            prop_assert_eq!((snapshot.sites.len(), snapshot.notes), (both.stacks.len(), vec![]));
        }
    }

    #[test]
    fn past_the_site_limit_the_totals_stay_true_and_one_note_says_so(events in events(), limit in 1..12_usize) {
        let mut both = Both::new(limit);
        let snapshot = both.play_and_compare(&events);
        let with_frames = snapshot.sites.iter().filter(|site| !site.stack.is_empty() && site.kind != Kind::Free).count();
        let stacks = both.stacks.iter().filter(|(kind, ..)| *kind != Kind::Free).count();
        prop_assert_eq!(with_frames, stacks.min(limit));
        let has_frameless = snapshot.sites.iter().any(|site| site.stack.is_empty());
        prop_assert!(has_frameless || stacks <= limit);
        let note = has_frameless.then_some(Note::SiteLimit { limit: limit as u64 });
        prop_assert_eq!(snapshot.notes, Vec::from_iter(note));
    }
}
