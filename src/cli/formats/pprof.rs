//! A heap profile for pprof. The messages are those of its `profile.proto`, with the fields that are used here.

use std::io::{self, Write};

use culeak_record::Language;
use culeak_report::{ProcessReport, Report, Site, inert};
use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::IndexSet;
use prost::Message;

use super::places;

/// Go's names where it has them, so that `-inuse_space` and its like work. The last is the default.
const SAMPLE_TYPES: [(&str, &str, Figure); 5] = [
    ("alloc_objects", "count", |site| site.total.count),
    ("alloc_space", "bytes", |site| site.total.bytes),
    ("peak_space", "bytes", |site| site.at_device_peak.bytes),
    ("inuse_objects", "count", |site| site.live.count),
    ("inuse_space", "bytes", |site| site.live.bytes),
];

type Figure = fn(&Site) -> u64;

/// Messages that follow each other read as one, so only one process's samples are in memory at a time.
pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut out = GzEncoder::new(out, Compression::fast());
    let mut tables = Tables::default();
    tables.text(""); // Index 0 means "none".
    for process in &report.processes {
        out.write_all(&Profile { sample: tables.samples(process), ..Profile::default() }.encode_to_vec())?;
    }
    let started_at = report.processes.iter().map(|process| process.process.started_at).min().unwrap_or(0);
    out.write_all(&Profile { time_nanos: signed(started_at), ..tables.finish() }.encode_to_vec())?;
    out.finish().map(drop)
}

fn signed(figure: u64) -> i64 {
    figure.try_into().unwrap_or(i64::MAX)
}

/// What samples refer to by number. An id is a position plus one.
#[derive(Default)]
struct Tables {
    strings: IndexSet<String>,
    /// Name and file.
    functions: IndexSet<(u64, u64)>,
    /// Function and line.
    lines: IndexSet<(u64, u64)>,
}

impl Tables {
    fn text(&mut self, text: &str) -> u64 {
        self.strings.insert_full(inert(text)).0 as u64
    }

    fn location(&mut self, function: &str, file: &str, line: Option<u32>) -> u64 {
        let function = (self.text(function), self.text(file));
        let function_id = self.functions.insert_full(function).0 as u64 + 1;
        self.lines.insert_full((function_id, line.unwrap_or(0).into())).0 as u64 + 1
    }

    fn frame(&mut self, at: &culeak_report::Location) -> u64 {
        let function = at.function.as_deref().map_or_else(|| at.brief(), str::to_owned);
        self.location(&function, at.file.as_deref().or(at.module.as_deref()).unwrap_or_default(), at.line)
    }

    fn label(&mut self, key: &str, value: impl ToString) -> Label {
        Label { key: self.text(key), str: self.text(&value.to_string()) }
    }

    fn samples(&mut self, report: &ProcessReport) -> Vec<Sample> {
        // Made as they are needed, so that nothing is left of the sites that a filter hid.
        let mut ids = vec![None; report.locations.len()];
        let mut shared = vec![self.label("host", &report.process.host), self.label("pid", report.process.pid)];
        shared.extend(report.process.rank.map(|rank| self.label("rank", rank)));
        let sample = |site: &Site| {
            // pprof's `flat` goes to the innermost frame, which would be the same one in the allocator for every site.
            let is_allocator = |&index: &usize| {
                let is_place = site.place_location().is_none_or(|place| place == index);
                report.locations[index].language == Language::Native && !is_place
            };
            let id = |index: usize| *ids[index].get_or_insert_with(|| self.frame(&report.locations[index]));
            let mut location_id: Vec<u64> = places::frames(report, site).skip_while(is_allocator).map(id).collect();
            location_id.extend((site.cut || location_id.is_empty()).then(|| self.location("[cut]", "", None)));
            let mut label = shared.clone();
            label.extend([
                self.label("kind", site.kind.name()),
                self.label("api", &site.api),
                self.label("verdict", site.verdict),
            ]);
            label.extend(site.device.map(|device| self.label("device", device)));
            Sample { location_id, value: SAMPLE_TYPES.map(|(_, _, figure)| signed(figure(site))).into(), label }
        };
        places::holders(report).map(sample).collect()
    }

    fn finish(mut self) -> Profile {
        let sample_type =
            SAMPLE_TYPES.map(|(name, unit, _)| ValueType { name: self.text(name), unit: self.text(unit) });
        let location =
            |(&(function_id, line), id)| Location { id, mapping_id: 1, line: vec![Line { function_id, line }] };
        let function = |(&(name, filename), id)| Function { id, name, filename };
        Profile {
            sample_type: sample_type.into(),
            // Says that the names are final, or pprof would look for a binary.
            mapping: vec![Mapping { id: 1, has_functions: true, has_filenames: true, has_line_numbers: true }],
            location: self.lines.iter().zip(1..).map(location).collect(),
            function: self.functions.iter().zip(1..).map(function).collect(),
            string_table: self.strings.into_iter().collect(),
            ..Profile::default()
        }
    }
}

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mapping: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, tag = "9")]
    time_nanos: i64,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    name: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    label: Vec<Label>,
}

#[derive(Clone, Message)]
struct Label {
    #[prost(uint64, tag = "1")]
    key: u64,
    #[prost(uint64, tag = "2")]
    str: u64,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
    #[prost(bool, tag = "8")]
    has_filenames: bool,
    #[prost(bool, tag = "9")]
    has_line_numbers: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping_id: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(uint64, tag = "2")]
    line: u64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    filename: u64,
}
