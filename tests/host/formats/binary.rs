//! pprof and Perfetto, read with the few fields that these tests look at.

use prost::Message;

use super::{FUNCTION, PLACE, PROGRAM, two_ranks, write};
use crate::harness::{CONTEXT_BYTES, MIB, gunzip};

/// Declares a message of which each field has a kind, a rule and a tag.
macro_rules! message {
    ($name:ident { $($field:ident: $type:ty = [$($how:tt)*]),* }) => {
        #[derive(Message)]
        struct $name { $(#[prost($($how)*)] $field: $type),* }
    };
}

message!(Profile { samples: Vec<Sample> = [message, repeated, tag = "2"], strings: Vec<String> = [string, repeated, tag = "6"] });
message!(Sample { values: Vec<u64> = [uint64, repeated, tag = "2"] });
message!(Trace { packets: Vec<Packet> = [message, repeated, tag = "1"] });
message!(Packet { event: Option<Event> = [message, tag = "11"], track: Option<Track> = [message, tag = "60"] });
message!(Track { uuid: u64 = [uint64, tag = "1"], name: String = [string, tag = "2"] });
message!(Event { track: u64 = [uint64, tag = "11"], value: u64 = [uint64, tag = "30"] });

#[test]
fn pprof_counts_each_live_byte_once() {
    let profile = Profile::decode(&*gunzip(&write(&two_ranks(), "pprof", &[]))).unwrap();
    let live: u64 = profile.samples.iter().map(|sample| sample.values.last().unwrap()).sum();
    assert_eq!(live, 2 * CONTEXT_BYTES + (240 + 2 * 66) * MIB);
    assert!(profile.strings[0].is_empty() && profile.strings.iter().any(|text| text == FUNCTION));
}

#[test]
fn perfetto_has_a_rising_counter_for_the_leak_in_each_rank() {
    let trace = Trace::decode(&*write(&two_ranks(), "perfetto", &[])).unwrap();
    let tracks = |part: &'static str| {
        trace.packets.iter().filter_map(|packet| packet.track.as_ref()).filter(move |track| track.name.contains(part))
    };
    let end = |track: &Track| {
        let events = trace.packets.iter().filter_map(|packet| packet.event.as_ref());
        let values: Vec<u64> = events.filter(|event| event.track == track.uuid).map(|event| event.value).collect();
        assert!(values.len() > 30 && values.is_sorted(), "{values:?}");
        values[values.len() - 1]
    };
    assert_eq!(tracks(PLACE).map(end).collect::<Vec<_>>(), [80 * MIB, 160 * MIB]);
    assert_eq!(tracks(PROGRAM).count(), 2);
}
