//! A journal whose writer was killed in the middle of posting, or whose counts were damaged.

use std::fs;
use std::path::Path;

use super::is_damaged;
use crate::layout::{Change, Event, Gauge, Header, Tally, WORD, Words};
use crate::read::entries::Entries;
use crate::read::file::{Part, load};
use crate::*;

const BYTES: u64 = 512;

struct Killed {
    writer: Writer,
    tally: &'static Tally,
    gauge: &'static Gauge,
}

impl Killed {
    /// A site has made `posted + pending` blocks.
    fn new(folder: &Path, posted: u64, pending: u64) -> Self {
        let mut writer = Writer::create(Ok(folder), &Process::default()).unwrap();
        let (api, (gauge_id, gauge)) = (writer.text("torch").unwrap(), writer.gauge(Some(0)).unwrap());
        let site = NewSite { kind: Kind::Block, role: Role::Program, api, device: Some(0), stack: &[], cut: false };
        let site = writer.site(&site).unwrap().0;
        let tally = writer.tally(site, Kind::Block, Role::Program, gauge_id).unwrap().1;
        writer.device(&DeviceInfo::default()).unwrap();
        writer.header().finish(State::Killed(Some(9)), 1.0);
        let journal = writer.journal();
        for number in 1..=posted + pending {
            let moment = writer.header().clock.advance(1, 1.0).0;
            let event = Event { tally: 0, change: Change::Made, bytes: BYTES, moment, age: 1, seconds: 1.0 };
            journal.append(event);
            if number <= posted {
                journal.hand_over(number, tally, gauge, || event.post_to(tally, gauge));
            }
        }
        Self { writer, tally, gauge }
    }

    fn read(&self) -> Snapshot {
        open(self.writer.path().unwrap()).unwrap()
    }

    /// The record, with other counts of the appended and the posted events.
    fn with_counts(&self, counts: [u64; 2]) -> Snapshot {
        let mut bytes = fs::read(self.writer.path().unwrap()).unwrap();
        let words = load(&bytes[..], Part::Whole).unwrap();
        let mut entries = Entries::new(&words[Header::LENGTH..], 2);
        entries.next();
        let start = (Header::LENGTH + entries.words_passed() + 1) * WORD;
        bytes[start..][..2 * WORD].copy_from_slice(counts.map(u64::to_le_bytes).as_flattened());
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        open(file.path()).unwrap()
    }
}

#[test]
fn an_event_counts_once_however_much_of_it_had_been_posted() {
    let folder = tempfile::tempdir().unwrap();
    let parts: [fn(Event, &Tally, &Gauge); 4] = [
        |_, _, _| (),
        |_, tally, _| tally.live.count.add(1),
        |event, tally, gauge| tally.restore(gauge, Amount::one(event.bytes)),
        |event, tally, gauge| event.post_to(tally, gauge),
    ];
    for part in parts {
        let killed = Killed::new(folder.path(), 300, 10);
        let (journal, Killed { tally, gauge, .. }) = (killed.writer.journal(), &killed);
        let (number, event) = journal.pending().next().unwrap();
        let snapshot = journal.hand_over(number, tally, gauge, || {
            part(event, tally, gauge);
            killed.read()
        });
        let (site, all) = (&snapshot.sites[0], Amount { count: 310, bytes: 310 * BYTES });
        assert_eq!((site.live, site.total, site.peak, snapshot.devices[0].peak_bytes), (all, all, all, all.bytes));
        assert!(!is_damaged(&snapshot));
    }
}

#[test]
fn counts_that_no_writer_can_have_left_are_damage() {
    let folder = tempfile::tempdir().unwrap();
    for posted in [1, 300] {
        let (killed, appended) = (Killed::new(folder.path(), posted, 9), posted + 9);
        let whole = killed.with_counts([appended, posted]);
        assert_eq!((whole.sites[0].live.count, is_damaged(&whole)), (appended, false));
        for counts in [
            [0, 0],
            [0, posted],
            [appended, 0],
            [posted, posted],
            [appended, appended],
            [appended, appended + 1],
            [appended + 20, posted],
            [appended + 1000, posted],
            [u64::MAX, posted],
            [u64::MAX, u64::MAX],
        ] {
            let damaged = killed.with_counts(counts);
            assert!(is_damaged(&damaged) && damaged.sites.len() == 1, "{counts:?}");
        }
    }
}
