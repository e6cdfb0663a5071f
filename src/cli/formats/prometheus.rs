//! Prometheus's text format, for node_exporter's textfile collector. Dashboards depend on these names: rename none.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use culeak_record::State;
use culeak_report::words::{shorten, sum};
use culeak_report::{Presentation, ProcessReport, Report, Rule, Severity, inert};

use super::places::Place;

const MOST_PROCESSES: usize = 64;
const MOST_PLACES: usize = 50;
const MOST_LABEL_CHARACTERS: usize = 200;

/// A name, without `culeak_`, and its help. A name that ends in `_total` is a counter's.
type Metric = (&'static str, &'static str);

const FINDINGS: Metric = ("findings", "Findings of the whole run, by severity.");
const RULES: Metric = ("process_findings", "Findings of one process, by rule.");
const OMITTED: Metric = ("omitted_processes", "Processes that have no series of their own.");
const RUNNING: Metric = ("process_running", "1 if the process is known to run.");
const HOST: Metric = ("process_host_bytes", "Resident host memory at the last sample.");
const FAILURES: Metric = ("out_of_memory_total", "Calls that failed for lack of memory.");
const TRACKED: Metric = ("device_tracked_bytes", "Device memory that sites and pools account for.");
const DRIVER: Metric = ("device_driver_bytes", "The driver's figure for the process.");
const UNEXPLAINED: Metric = ("device_unexplained_bytes", "The part of the driver's figure that nothing accounts for.");
const PEAK: Metric = ("device_peak_bytes", "The most device memory that was in use at once.");
const BYTES: Metric = ("place_live_bytes", "Bytes that a line made and the program has not freed.");
const OBJECTS: Metric = ("place_live_objects", "Objects that a line made and the program has not freed.");
const GROWING: Metric = ("place_growing", "1 if the line has a growth finding.");

pub fn write(report: &Report, presentation: &Presentation, out: &mut dyn Write) -> io::Result<()> {
    let mut series = Series::default();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let count = report.findings.iter().filter(|merged| merged.finding.severity == severity).count();
        series.add(FINDINGS, &[label("severity", severity)], count as u64);
    }
    let shown = shown_processes(report);
    series.add(OMITTED, &[], (report.processes.len() - shown.len()) as u64);
    shown.iter().for_each(|process| add_process(&mut series, process, presentation.top.min(MOST_PLACES)));
    series.write(out)
}

/// Those that run, then the newest. A restarted container reuses its pids, and then only the latest process counts.
fn shown_processes(report: &Report) -> Vec<&ProcessReport> {
    let mut all: Vec<&ProcessReport> = report.processes.iter().collect();
    all.sort_by_key(|one| (one.state != State::Running, Reverse((one.process.started_at, one.seconds.to_bits()))));
    let mut seen = HashSet::new();
    all.into_iter().filter(|one| seen.insert(process_labels(one))).take(MOST_PROCESSES).collect()
}

fn process_labels(report: &ProcessReport) -> Vec<String> {
    let rank = report.process.rank.map(|rank| label("rank", rank));
    [label("host", &report.process.host), label("pid", report.process.pid)].into_iter().chain(rank).collect()
}

fn add_process(series: &mut Series, report: &ProcessReport, top: usize) {
    let own = process_labels(report);
    let with = |more: &[String]| [&own, more].concat();
    series.add(RUNNING, &own, u64::from(report.state == State::Running));
    series.add(HOST, &own, report.host_bytes);
    series.add(FAILURES, &own, sum(report.failures.iter().map(|failure| failure.count)));
    for finding in &report.findings {
        series.add(RULES, &with(&[label("rule", finding.rule), label("severity", finding.severity)]), 1);
    }
    for device in &report.devices {
        let mut labels = with(&[label("device", device.info.ordinal)]);
        labels.extend(device.info.uuid.iter().map(|uuid| label("uuid", uuid)));
        series.add(TRACKED, &labels, device.books.tracked_bytes);
        series.add(DRIVER, &labels, device.books.driver_bytes);
        series.add(UNEXPLAINED, &labels, device.unexplained_bytes());
        series.add(PEAK, &labels, device.peak_bytes);
    }
    let growth = report.findings.iter().filter(|finding| finding.rule == Rule::Growth);
    let blamed: HashSet<u32> = growth.flat_map(|finding| finding.sites.iter().copied()).collect();
    // By their peaks, which only rise, so that the same series come back from one scrape to the next.
    for (position, place) in Place::ranked(report, |site| site.peak).iter().enumerate() {
        let name = if position < top { &place.name } else { "other" };
        let mut labels = with(&[label("place", name), label("kind", place.sites[0].kind.name())]);
        labels.extend(place.sites[0].device.map(|device| label("device", device)));
        let live = place.sum(|site| site.live);
        series.add(BYTES, &labels, live.bytes);
        series.add(OBJECTS, &labels, live.count);
        let growing = series.entry(GROWING, &labels);
        *growing |= u64::from(place.sites.iter().any(|site| blamed.contains(&site.id)));
    }
}

/// `inert` leaves no line break to escape.
fn label(name: &str, value: impl ToString) -> String {
    let value = inert(&shorten(&value.to_string(), MOST_LABEL_CHARACTERS));
    format!("{name}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Figures with the same labels are added up, so no series comes twice.
#[derive(Default)]
struct Series(BTreeMap<Metric, BTreeMap<String, u64>>);

impl Series {
    fn entry(&mut self, metric: Metric, labels: &[String]) -> &mut u64 {
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        self.0.entry(metric).or_default().entry(labels).or_default()
    }

    fn add(&mut self, metric: Metric, labels: &[String], value: impl Into<Option<u64>>) {
        if let Some(value) = value.into() {
            let sum = self.entry(metric, labels);
            *sum = sum.saturating_add(value);
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for ((name, help), series) in &self.0 {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            writeln!(out, "# HELP culeak_{name} {help}\n# TYPE culeak_{name} {kind}")?;
            series.iter().try_for_each(|(labels, value)| writeln!(out, "culeak_{name}{labels} {value}"))?;
        }
        Ok(())
    }
}
