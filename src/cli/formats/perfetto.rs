//! A trace for Perfetto: under each process, counters of memory over time and a track of events.

use std::io::{self, Write};

use culeak_report::words::{bytes, times};
use culeak_report::{Location, Presentation, ProcessReport, Report, Site, group_by, inert, parts};
use prost::Message;

use super::places::{self, Place};

// Values of the enums in Perfetto's `perfetto_trace.proto`, whose messages are at the end.
const TYPE_INSTANT: u32 = 3;
const TYPE_COUNTER: u32 = 4;
const UNIT_SIZE_BYTES: u32 = 3;
const ORDER_EXPLICIT: u32 = 3;

pub fn write(report: &Report, presentation: &Presentation, out: &mut dyn Write) -> io::Result<()> {
    let first_start = report.processes.iter().map(|process| process.process.started_at).min().unwrap_or(0);
    for (process, number) in report.processes.iter().zip(1u64..) {
        let started_at = process.process.started_at - first_start;
        let mut tracks = Tracks { process: number << 32, count: 0, started_at, packets: Vec::new() };
        tracks.describe(process);
        tracks.events(process);
        tracks.memory(process, presentation.top);
        tracks.packets.sort_by_key(|packet| packet.timestamp);
        out.write_all(&Trace { packet: tracks.packets }.encode_to_vec())?;
    }
    Ok(())
}

/// One process's part of the trace.
struct Tracks {
    process: u64,
    count: u32,
    started_at: u64,
    packets: Vec<Packet>,
}

impl Tracks {
    /// A plain group and not one of Perfetto's processes, which it would merge where two hosts share a pid.
    fn describe(&mut self, report: &ProcessReport) {
        let name = inert(&format!("{}: {}", report.process.host, parts::headline(report)));
        let track = Track { uuid: self.process, name, child_ordering: Some(ORDER_EXPLICIT), ..Track::default() };
        self.packets.push(Packet { track_descriptor: Some(track), ..Packet::new() });
    }

    fn events(&mut self, report: &ProcessReport) {
        let track = self.track("Events".to_owned(), None);
        for failure in &report.failures {
            let place = report.site(failure.site).and_then(|site| report.place(site)).unwrap_or(&Location::UNKNOWN);
            let size = failure.requested_bytes.map_or(String::new(), |size| format!(" for {}", bytes(size)));
            let name = format!("out of memory: {} asked {}{size}", place.brief(), times(failure.count));
            self.instant(track, failure.first_seconds, &name);
        }
        for device in report.devices.iter().filter(|device| device.peak_bytes > 0) {
            self.instant(track, device.peak_seconds, &format!("peak of GPU {}", device.info.ordinal));
        }
        for finding in &report.findings {
            let place = finding.sites.first().and_then(|&id| report.place(report.site(id)?));
            let place = place.map_or(String::new(), |place| format!(" ({})", place.brief()));
            let name = format!("{}[{}]: {}{place}", finding.severity, finding.rule, finding.message);
            self.instant(track, report.seconds, &name);
        }
    }

    fn memory(&mut self, report: &ProcessReport, top: usize) {
        let held = Place::ranked(report, |site| site.peak).into_iter();
        let held = held.filter(|place| place.sum(|site| site.peak).bytes > 0);
        let mut memories = group_by(held, |place| places::gpu(place.sites[0]));
        memories.sort_by_key(|places| places::gpu(places[0].sites[0]).unwrap_or(u32::MAX));
        for places in memories {
            let gpu = places::gpu(places[0].sites[0]);
            let memory = gpu.map_or("Pinned and managed".to_owned(), |gpu| format!("GPU {gpu}"));
            self.counter(format!("{memory}: in use"), history(report, &places));
            let device = report.devices.iter().find(|device| Some(device.info.ordinal) == gpu);
            if let Some(device) = device.filter(|device| !device.samples.is_empty()) {
                let samples = device.samples.iter().map(|sample| (sample.seconds, sample.total_bytes));
                self.counter(format!("{memory}: the driver's total"), samples.collect());
            }
            let (named, others) = places.split_at(top.min(places.len()));
            for place in named.chunks(1) {
                let name = format!("{memory}: {} ({})", place[0].name, place[0].sites[0].kind.name());
                self.counter(name, history(report, place));
            }
            if !others.is_empty() {
                self.counter(format!("{memory}: other places"), history(report, others));
            }
        }
    }

    fn track(&mut self, name: String, counter: Option<Counter>) -> u64 {
        self.count += 1;
        let (uuid, parent_uuid) = (self.process + u64::from(self.count), Some(self.process));
        let track =
            Track { uuid, name, parent_uuid, counter, sibling_order_rank: Some(self.count), child_ordering: None };
        self.packets.push(Packet { track_descriptor: Some(track), ..Packet::new() });
        uuid
    }

    fn counter(&mut self, name: String, points: Vec<(f64, u64)>) {
        let track_uuid = self.track(name, Some(Counter { unit: UNIT_SIZE_BYTES }));
        for (seconds, bytes) in points {
            let counter_value = Some(bytes.try_into().unwrap_or(i64::MAX));
            self.event(seconds, Event { r#type: TYPE_COUNTER, track_uuid, name: None, counter_value });
        }
    }

    fn instant(&mut self, track_uuid: u64, seconds: f64, name: &str) {
        self.event(seconds, Event { r#type: TYPE_INSTANT, track_uuid, name: Some(inert(name)), counter_value: None });
    }

    fn event(&mut self, seconds: f64, event: Event) {
        let timestamp = Some(self.started_at.saturating_add((seconds * 1e9) as u64));
        self.packets.push(Packet { timestamp, track_event: Some(event), ..Packet::new() });
    }
}

/// The bytes of the places together at the end of each tick, and then at the end of the record.
fn history(report: &ProcessReport, places: &[Place<'_>]) -> Vec<(f64, u64)> {
    let mut sums = vec![0u64; report.tick_ends.len() + 1];
    for site in places.iter().flat_map(|place| &place.sites) {
        let figures = bytes_by_tick(site).take(report.tick_ends.len()).chain([site.live.bytes]);
        sums.iter_mut().zip(figures).for_each(|(sum, bytes)| *sum = sum.saturating_add(bytes));
    }
    report.tick_ends.iter().copied().chain([report.seconds]).zip(sums).collect()
}

fn bytes_by_tick(site: &Site) -> impl Iterator<Item = u64> {
    let mut points = site.history.points().peekable();
    (0..).scan(0, move |level, tick| {
        *level = points.next_if(|point| point.0 == tick).map_or(*level, |point| point.1);
        Some(*level)
    })
}

#[derive(Message)]
struct Trace {
    #[prost(message, repeated, tag = "1")]
    packet: Vec<Packet>,
}

#[derive(Message)]
struct Packet {
    #[prost(uint64, optional, tag = "8")]
    timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    trusted_packet_sequence_id: u32,
    #[prost(message, optional, tag = "11")]
    track_event: Option<Event>,
    #[prost(message, optional, tag = "60")]
    track_descriptor: Option<Track>,
}

impl Packet {
    fn new() -> Self {
        Self { trusted_packet_sequence_id: 1, ..Self::default() }
    }
}

#[derive(Message)]
struct Track {
    #[prost(uint64, tag = "1")]
    uuid: u64,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(uint64, optional, tag = "5")]
    parent_uuid: Option<u64>,
    #[prost(message, optional, tag = "8")]
    counter: Option<Counter>,
    #[prost(uint32, optional, tag = "11")]
    child_ordering: Option<u32>,
    #[prost(uint32, optional, tag = "12")]
    sibling_order_rank: Option<u32>,
}

#[derive(Message)]
struct Counter {
    #[prost(uint32, tag = "3")]
    unit: u32,
}

#[derive(Message)]
struct Event {
    #[prost(uint32, tag = "9")]
    r#type: u32,
    #[prost(uint64, tag = "11")]
    track_uuid: u64,
    #[prost(string, optional, tag = "23")]
    name: Option<String>,
    #[prost(int64, optional, tag = "30")]
    counter_value: Option<i64>,
}
