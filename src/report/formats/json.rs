//! The JSON report. Scripts depend on these names: add to them, and rename none.

#![allow(non_camel_case_types, reason = "`object!` names each field's type after the field")]

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::time::{Duration, SystemTime};

use culeak_record::{Language, Role, State};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::notes;
use crate::{DeviceReport, Division, Finding, Location, ProcessReport, Report, Site};

const SCHEMA: u32 = 1;

/// A list that is written as it is made: the frames of a large run would not fit in memory twice.
struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// An object whose fields keep this order, and may be lists of the kind above.
macro_rules! object {
    ($($name:ident: $value:expr),* $(,)?) => {{
        #[derive(Serialize)]
        struct Object<$($name),*> { $($name: $name),* }
        Object { $($name: $value),* }
    }};
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let merged = report.findings.iter().map(|merged| {
        let mut processes = merged.processes.clone();
        processes.sort_unstable();
        let first = merged.processes.first().map(|&index| &report.processes[index]);
        JsonFinding { sites: &[], processes: Some(processes), ..finding(first, &merged.finding) }
    });
    let unmatched = report.unmatched_suppressions();
    let whole = object! {
        schema: SCHEMA,
        outcome: report.outcome().to_string(),
        processes: List(report.processes.iter().map(process)),
        findings: List(merged),
        unmatched_suppressions: List(unmatched.iter().map(|one| &one.text)),
    };
    let mut out = BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, &whole)?;
    out.write_all(b"\n")?;
    out.flush()
}

pub fn sites_with_addresses(report: &ProcessReport, sites: &[(Site, Vec<u64>)]) -> io::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Addressed<'a, S> {
        #[serde(flatten)]
        site: S,
        addresses: &'a [u64],
    }
    let list = List(sites.iter().map(|(one, addresses)| Addressed { site: site(report, one), addresses }));
    Ok(serde_json::to_vec(&list)?)
}

fn process(report: &ProcessReport) -> impl Serialize {
    let (state, exit_status, signal) = match report.state {
        State::Running => ("running", None, None),
        State::Exited(status) => ("exited", Some(status), None),
        State::Killed(signal) => ("killed", None, signal),
        State::Unknown => ("unknown", None, None),
    };
    let started_at = SystemTime::UNIX_EPOCH + Duration::from_nanos(report.process.started_at);
    object! {
        pid: report.process.pid,
        host: &report.process.host,
        rank: report.process.rank,
        command: &report.process.command,
        state: state,
        exit_status: exit_status,
        signal: signal,
        started_at: humantime::format_rfc3339_seconds(started_at).to_string(),
        seconds: report.seconds,
        host_bytes: report.host_bytes,
        record: report.record.as_ref().map(|path| path.to_string_lossy()),
        devices: List(report.devices.iter().map(move |one| device(report, one))),
        sites: List(report.ranked_sites().into_iter().map(move |one| site(report, one))),
        findings: List(report.findings.iter().map(move |one| finding(Some(report), one))),
        notes: List(report.notes.iter().filter_map(notes::describe)),
        hidden: json!({"sites": report.hidden.sites, "live_bytes": report.hidden.live_bytes, "findings": report.hidden.findings}),
    }
}

fn device<'a>(report: &'a ProcessReport, device: &'a DeviceReport) -> impl Serialize {
    object! {
        device: device.info.ordinal,
        name: &device.info.name,
        uuid: &device.info.uuid,
        tracked_bytes: device.books.tracked_bytes,
        driver_bytes: device.books.driver_bytes,
        unexplained_bytes: device.unexplained_bytes(),
        shortfall_bytes: device.shortfall_bytes(),
        peak_bytes: device.peak_bytes,
        held_peak_bytes: device.held_peak_bytes,
        peak_seconds: device.peak_seconds,
        purposes: Division::at_peak(&report.sites, device.info.ordinal).map(|division| division.as_json()),
    }
}

fn site<'a>(report: &'a ProcessReport, site: &'a Site) -> impl Serialize {
    let points =
        site.history.points().map(|(tick, bytes)| object! { seconds: report.tick_ends.get(tick), live_bytes: bytes });
    object! {
        id: site.id,
        key: format!("{:016x}", site.key),
        kind: site.kind.name(),
        role: match site.role {
            Role::Program => "program",
            Role::Library => "library",
            Role::Segment => "segment",
        },
        api: &*site.api,
        noun: site.noun(),
        device: site.device,
        verdict: site.verdict.to_string(),
        certain: site.certain,
        reasons: site.reasons.iter().map(ToString::to_string).collect::<Vec<_>>(),
        unused_bytes: site.unused_bytes,
        live_count: site.live.count,
        live_bytes: site.live.bytes,
        total_count: site.total.count,
        total_bytes: site.total.bytes,
        peak_count: site.peak.count,
        peak_bytes: site.peak.bytes,
        bytes_at_peak: site.at_device_peak.bytes,
        history: points.collect::<Vec<_>>(),
        holder: site.holder.as_ref().map(|holder| holder.to_string()),
        holder_paths: site.holder.as_ref().map(|holder| &holder.paths),
        kept_at: site.kept_at().map(|at| statement(&report.locations[at])),
        reachable: site.is_reachable(),
        reachable_count: site.reach.as_ref().map(|reach| reach.reachable),
        purpose: site.purpose.map(|purpose| purpose.to_string()),
        layer: site.layer(),
        labels: site.labels.iter().map(|(key, value)| (&**key, &**value)).collect::<BTreeMap<_, _>>(),
        place: site.place,
        stack_cut: site.cut,
        stack: List(report.stack(site).map(frame)),
    }
}

fn statement(location: &Location) -> Value {
    json!({"file": location.file.as_deref(), "line": location.line, "function": location.function.as_deref()})
}

fn frame(location: &Location) -> impl Serialize {
    object! {
        language: match location.language {
            Language::Native => "native",
            Language::Python => "python",
            Language::Julia => "julia",
        },
        function: location.function.as_deref(),
        file: location.file.as_deref(),
        line: location.line,
        module: location.module.as_deref(),
        offset: location.offset,
    }
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: String,
    severity: String,
    message: &'a str,
    place: Option<String>,
    kept_at: Option<Value>,
    details: &'a [String],
    advice: String,
    sites: &'a [u32],
    data: &'a Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    processes: Option<Vec<usize>>,
}

fn finding<'a>(report: Option<&ProcessReport>, finding: &'a Finding) -> JsonFinding<'a> {
    let place = report.and_then(|report| report.place(report.site(*finding.sites.first()?)?));
    JsonFinding {
        rule: finding.rule.to_string(),
        severity: finding.severity.to_string(),
        message: &finding.message,
        place: place.map(Location::brief),
        kept_at: report.and_then(|report| report.keeping_line(finding)).map(statement),
        details: &finding.details,
        advice: finding.advice.join("\n"),
        sites: &finding.sites,
        data: &finding.data,
        processes: None,
    }
}
