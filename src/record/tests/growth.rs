//! Records as a later release might write them, and as an earlier one did.

use super::sample::VERSION_2;
use crate::layout::{Head, Header, Tag, WORD, Words};
use crate::*;

struct Entry {
    tag: u16,
    fields: Vec<u64>,
    tail: Vec<u8>,
}

/// Reads the sample with its entries changed.
fn rewritten(change: impl FnOnce(&mut Vec<Entry>)) -> Snapshot {
    let words = read::file::load(VERSION_2, read::file::Part::Whole).unwrap();
    let own = |entry: read::entries::Entry| Entry {
        tag: entry.head.tag,
        fields: entry.fields.iter().map(|word| word.get()).collect(),
        tail: entry.tail(),
    };
    let mut entries =
        read::entries::Entries::new(&words[Header::LENGTH..], 2).map(|entry| own(entry.unwrap())).collect();
    change(&mut entries);
    let mut bytes = VERSION_2[..Header::LENGTH * WORD].to_vec();
    for Entry { tag, fields, tail } in entries {
        let head = Head { tag, fields: fields.len(), tail_bytes: tail.len() }.encode().unwrap();
        bytes.extend([head].iter().chain(&fields).flat_map(|word| word.to_le_bytes()).chain(tail));
        bytes.resize(bytes.len().next_multiple_of(WORD), 0);
    }
    parse(&bytes).unwrap()
}

fn first(entries: &mut [Entry], tag: Tag) -> &mut Entry {
    entries.iter_mut().find(|entry| entry.tag == tag as u16).unwrap()
}

#[test]
fn unknown_entries_and_fields_are_counted_and_change_nothing() {
    let mut later = rewritten(|entries| {
        for tag in [Tag::Site, Tag::Tally, Tag::Device] {
            first(entries, tag).fields.extend([7, u64::MAX]);
        }
        first(entries, Tag::Module).tail.splice(1..1, *br#""debuginfod": [1], "#);
        entries.insert(1, Entry { tag: 999, fields: vec![1, 2, 3], tail: b"later".to_vec() });
        entries.push(Entry { tag: Tag::Note as u16, fields: Vec::new(), tail: br#"{"note": "later"}"#.to_vec() });
    });
    assert_eq!(later.notes.pop(), Some(Note::Skipped { entries: 2, fields: 4, sites: 0 }));
    assert_eq!(format!("{later:#?}"), format!("{:#?}", parse(VERSION_2).unwrap()));
}

#[test]
fn a_field_that_an_entry_lacks_reads_as_zero() {
    let earlier = rewritten(|entries| {
        let cut = first(entries, Tag::Site).fields.pop();
        assert_eq!(cut, Some(0));
        entries.last_mut().unwrap().fields.push(0);
    });
    assert_eq!(format!("{earlier:#?}"), format!("{:#?}", parse(VERSION_2).unwrap()));
}

#[test]
fn a_site_of_an_unknown_kind_leaves_the_others_in_their_places() {
    let later = rewritten(|entries| first(entries, Tag::Site).fields[0] = 77);
    assert_eq!(
        later.sites.iter().map(|site| site.kind).collect::<Vec<_>>(),
        [Kind::Unknown, Kind::FftPlan, Kind::Free]
    );
    assert!(later.notes.contains(&Note::Skipped { entries: 0, fields: 0, sites: 1 }));
}

#[test]
fn no_flipped_bit_makes_a_head_into_another() {
    for tag in 1..20 {
        let word = Head { tag, fields: usize::from(tag) * 3, tail_bytes: usize::from(tag) * 40 }.encode().unwrap();
        assert!((0..64).all(|bit| Head::decode(word ^ 1 << bit, 2).is_none()), "{tag}");
    }
}

#[test]
fn pending_events_count_unless_the_writer_posted_them_during_the_reading() {
    const POSTED: usize = 1;
    // The sample's last events are frees. They are made pending again, as far as these two words go.
    let live = |journal_lag: u64, tally_lag: u64| {
        let snapshot = rewritten(|entries| {
            first(entries, Tag::Journal).fields[POSTED] -= journal_lag;
            *first(entries, Tag::Tally).fields.last_mut().unwrap() -= tally_lag;
        });
        snapshot.sites[0].live
    };
    let mebibytes = |count: u64| Amount { count, bytes: count << 20 };
    assert_eq!([live(0, 0), live(2, 2), live(2, 1)], [75, 73, 75].map(mebibytes));
}

#[test]
fn a_pending_event_that_has_been_zeroed_is_damage() {
    let zeroed = rewritten(|entries| {
        let journal = &mut first(entries, Tag::Journal).fields;
        journal[1] -= 1;
        journal[2..].fill(0);
    });
    assert!(matches!(zeroed.notes[..], [.., Note::Damaged { .. }]));
}
