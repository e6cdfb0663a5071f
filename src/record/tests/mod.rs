//! The reader on whole, cut and damaged records, and the writer where its file fails.

mod growth;
mod journal;
mod sample;

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::sample::{VERSION_1, VERSION_2};
use crate::*;

fn is_damaged(snapshot: &Snapshot) -> bool {
    snapshot.notes.iter().any(|note| matches!(note, Note::Damaged { .. }))
}

/// More than a record's first chunk holds.
fn add_frames(writer: &mut Writer) {
    (0..20_000).for_each(|at| _ = writer.native_frame(None, at).unwrap());
}

fn assert_indices_hold(snapshot: &Snapshot) {
    for frame in &snapshot.frames {
        if let Frame::Native { module: Some(module), .. } = frame {
            assert!((module.0 as usize) < snapshot.modules.len());
        }
    }
    for site in &snapshot.sites {
        assert!(site.stack.iter().all(|frame| (frame.0 as usize) < snapshot.frames.len()));
        assert_eq!(site.history.len(), if site.kind == Kind::Free { 0 } else { snapshot.clock.tick_starts.len() });
    }
    let largest = snapshot.failures.iter().flat_map(|failure| failure.largest_sites.iter().map(|share| share.0));
    let mut named = largest
        .chain(snapshot.failures.iter().map(|failure| failure.site))
        .chain(snapshot.objects.iter().map(|object| object.site))
        .chain(snapshot.refusals.iter().map(|refusal| refusal.site));
    assert!(named.all(|site| (site.0 as usize) < snapshot.sites.len()));
}

#[test]
fn a_record_of_version_1_opens_whole() {
    let (old, folder) = (parse(VERSION_1).unwrap(), tempfile::tempdir().unwrap());
    let site = &old.sites[0];
    assert_eq!((old.process.host.as_str(), old.state, &*site.api), ("node7", State::Exited(1), "cuMemAlloc"));
    assert_eq!((site.live.count, site.total.count, site.peak.count, site.history.len()), (75, 100, 76, 50));
    assert_eq!((old.objects.len(), old.failures.len(), old.refusals.len(), old.notes.len()), (1, 1, 1, 1));
    let sighting = site.holder.as_ref().unwrap();
    assert_eq!((sighting.holder.to_string().as_str(), sighting.objects), ("history[…]", 70));
    let mut new = open(sample::write(folder.path()).unwrap().path().unwrap()).unwrap();
    (new.names, new.sites[0].labels, new.sites[0].holder) = (Names::default(), Labels::new(), site.holder.clone());
    (new.sites[0].last_made, new.sites[0].highs) = (None, Vec::new());
    (new.sites[0].collected, new.collections, new.surveys) = Default::default();
    (new.devices[0].held_peak_bytes, new.devices[0].sampled_held_peak_bytes) = (0, 0);
    (new.failures[0].limit_bytes, new.failures[0].held_finalizers) = (None, false);
    new.sites[0].history.iter_mut().for_each(|tick| tick.mean_birth = 0);
    assert_eq!(format!("{old:#?}"), format!("{new:#?}"));
}

#[test]
fn a_record_of_version_2_opens_whole() {
    let (old, folder) = (parse(VERSION_2).unwrap(), tempfile::tempdir().unwrap());
    assert_eq!((&old.names, &*old.sites[0].labels["layer"], old.notes.len()), (&sample::names(), "encoder", 1));
    let site = &old.sites[0];
    assert_eq!((site.last_made, site.highs.last().unwrap().live.count), (Some(100), 76));
    assert_eq!(site.collected, Collected { count: 25, first_moment: Some(3) });
    assert_eq!(old.collections, Collections { quick: 2, full: 1, full_moments: vec![10] });
    assert_eq!((old.failures[0].limit_bytes, old.failures[0].held_finalizers), (Some(800 << 20), true));
    assert_eq!([0, 25, 49].map(|tick| site.history[tick].mean_birth), [0, 25, 49]);
    let new = open(sample::write(folder.path()).unwrap().path().unwrap()).unwrap();
    assert_eq!(format!("{old:#?}"), format!("{new:#?}"));
}

#[test]
fn a_copy_of_version_1_gains_names_and_loses_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, VERSION_1).unwrap();
    let (mut frozen, mut copy) = (FrozenRecord::read(file.path()).unwrap(), Vec::new());
    frozen.add_names(&sample::names()).unwrap();
    frozen.write_to(&mut copy).unwrap();
    let expected = Snapshot { names: sample::names(), ..parse(VERSION_1).unwrap() };
    assert_eq!(format!("{:#?}", parse(&copy).unwrap()), format!("{expected:#?}"));
}

#[test]
fn what_is_no_record_gets_a_worded_error() {
    let mut newer = VERSION_1.to_vec();
    newer[8] = 200;
    for (bytes, words) in [
        (&b""[..], "empty"),
        (b"{}", "not a culeak record"),
        (&[0; 8192], "not a culeak record"),
        (&VERSION_1[..100], "cut or damaged"),
        (&newer, "version 200"),
        (&newer[..16], "install a newer culeak"),
    ] {
        let error = parse(bytes).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_record_cut_anywhere_keeps_all_that_came_before() {
    let mut sites = None;
    for length in 0..=VERSION_1.len() {
        let cut = parse(&VERSION_1[..length]).ok().inspect(assert_indices_hold);
        let found = cut.as_ref().map(|snapshot| snapshot.sites.len());
        assert!(found >= std::mem::replace(&mut sites, found), "at {length}");
    }
    assert_eq!(sites, Some(3));
    assert!(is_damaged(&parse(&VERSION_1[..VERSION_1.len() - 200]).unwrap()));
}

#[test]
fn no_cut_and_no_zeroed_end_passes_for_a_whole_record() {
    let folder = tempfile::tempdir().unwrap();
    let mut whole = Vec::new();
    sample::write(folder.path()).unwrap().contents().write_to(&mut whole).unwrap();
    assert!(!is_damaged(&parse(&whole).unwrap()));
    for length in (0..whole.len()).step_by(8) {
        let zeroed = [&whole[..length], &vec![0; whole.len() - length]].concat();
        for bytes in [&whole[..length], &zeroed, &VERSION_1[..length.min(VERSION_1.len() - 128)]] {
            assert!(parse(bytes).ok().is_none_or(|snapshot| is_damaged(&snapshot)), "at {length}");
        }
    }
}

#[test]
fn what_follows_the_last_entry_is_not_read() {
    use std::io::Read;
    for filling in [0, 0xff] {
        let mut padding = std::io::repeat(filling).take(5 << 30);
        crate::read::file::load(VERSION_1.chain(&mut padding), read::file::Part::Whole).unwrap();
        assert!(padding.limit() > (5 << 30) - (1 << 20));
    }
}

#[test]
fn a_peek_finds_the_devices_however_late_and_reads_no_further() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = sample::write(folder.path()).unwrap();
    let (path, old) = (writer.path().unwrap().to_owned(), folder.path().join("old"));
    let words_read = || read::read_file(&path, read::file::Part::Devices).unwrap().words.len();
    add_frames(&mut writer);
    assert!(words_read() < 20_000);
    writer.device(&DeviceInfo { ordinal: 5, ..DeviceInfo::default() }).unwrap();
    add_frames(&mut writer);
    writer.gauge(Some(5)).unwrap().1.held.set(4096);
    add_frames(&mut writer);
    assert!(words_read() < writer.contents().bytes() as usize / 8 - 20_000);

    fs::write(&old, VERSION_1).unwrap();
    for path in [&path, &old] {
        let (whole, (process, state, devices)) = (open(path).unwrap(), peek_at_devices(path).unwrap());
        assert_eq!(
            (process, state, format!("{devices:?}")),
            (whole.process, whole.state, format!("{:?}", whole.devices))
        );
    }
    assert_eq!(peek_at_devices(&path).unwrap().2[1].books.tracked_bytes, 4096);
}

#[test]
fn a_record_outgrows_its_first_chunk_and_then_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = sample::write(folder.path()).unwrap();
    let (path, moved) = (writer.path().unwrap().to_owned(), folder.path().join("moved"));
    add_frames(&mut writer);
    assert_eq!((open(&path).unwrap().frames.len(), writer.take_file_error().is_some()), (20_002, false));

    fs::rename(&path, &moved).unwrap();
    fs::write(&path, "another's").unwrap();
    add_frames(&mut writer);
    assert_eq!(
        (writer.contents().snapshot().unwrap().frames.len(), writer.take_file_error().is_some()),
        (40_002, true)
    );
    assert!(matches!(open(&moved).unwrap().notes[..], [_, Note::FileIncomplete { .. }]));
    assert_eq!(fs::read(&path).unwrap(), b"another's");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn damage_leaves_no_index_out_of_range(
        damage in prop::collection::vec((2..VERSION_1.len() / 8, prop_oneof![0..8_u64, any::<u64>(), Just(!0)]), 1..40),
        sample in prop::sample::select(&[VERSION_1, VERSION_2][..]),
    ) {
        let mut bytes = sample.to_vec();
        damage.into_iter().for_each(|(word, value)| bytes.as_chunks_mut().0[word] = value.to_le_bytes());
        match parse(&bytes) {
            Ok(snapshot) => assert_indices_hold(&snapshot),
            Err(error) => prop_assert!(matches!(error, ReadError::NoProcess), "{error}"),
        }
    }
}
