//! What the page shows of the run as a whole, in the words of the text report.

use culeak_record::State;
use culeak_report::words::sum;
use culeak_report::{
    DeviceReport, Location, Presentation, ProcessReport, Report, RunFinding, Severity, Site, inert, parts,
};
use serde_json::{Value, json};

use super::frames::Frames;
use crate::formats::places;

/// Each costs several passes over a file.
const MOST_EXCERPTS: usize = 200;
/// No record holds these, so they are shown only where the file is.
const LINES_AROUND: u32 = 2;

pub fn describe(report: &Report, presentation: &Presentation, frames: &Frames) -> Value {
    let hidden = || report.processes.iter().map(|process| process.hidden);
    let findings = report.findings.iter().enumerate();
    let findings = findings.map(|(index, merged)| finding(report, merged, presentation, index < MOST_EXCERPTS));
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "findings": findings.collect::<Value>(),
        "processes": report.processes.iter().map(process).collect::<Value>(),
        "notes": parts::notes(report).iter().map(|note| inert(note)).collect::<Value>(),
        "outcome": report.outcome().to_string(),
        "conclusion": report.conclusion(),
        "hidden": {
            "sites": sum(hidden().map(|part| part.sites)),
            "bytes": sum(hidden().map(|part| part.live_bytes)),
            "findings": sum(hidden().map(|part| part.findings)),
        },
        "frames": frames.frames(),
    })
}

fn process(report: &ProcessReport) -> Value {
    let state = match report.state {
        State::Running => "running".to_owned(),
        State::Exited(status) => format!("status {status}"),
        State::Killed(Some(signal)) => format!("signal {signal}"),
        State::Killed(None) => "killed".to_owned(),
        State::Unknown => "unknown".to_owned(),
    };
    json!({
        "name": places::process_name(report),
        "headline": parts::headline(report),
        "host": inert(&report.process.host),
        "state": state,
        "peak": report.devices.iter().map(|device| bytes_at_peak(report, device)).max().unwrap_or(0),
        "live": sum(places::holders(report).map(|site| site.live.bytes)),
        "errors": report.findings.iter().filter(|finding| finding.severity == Severity::Error).count(),
    })
}

/// The total of the page's breakdown and of the text report's: with what lay idle or was unexplained.
fn bytes_at_peak(report: &ProcessReport, device: &DeviceReport) -> u64 {
    let here = places::holders(report).filter(|site| places::gpu(site) == Some(device.info.ordinal));
    sum(here.map(|site| site.at_device_peak.bytes).chain(device.rest_at_peak.iter().map(|(_, bytes)| *bytes)))
}

fn finding(report: &Report, merged: &RunFinding, presentation: &Presentation, with_excerpt: bool) -> Value {
    let finding = &merged.finding;
    let first = merged.processes.first().copied();
    let ids = &finding.sites[..finding.sites_at_place.min(finding.sites.len())];
    let (mut quoted, mut lines) = (Vec::new(), Vec::new());
    if let Some(process) = first.map(|index| &report.processes[index]) {
        let sites: Vec<&Site> = ids.iter().filter_map(|&id| process.site(id)).collect();
        for (line, position) in process.lines_of(finding) {
            let excerpt = if with_excerpt { excerpt(process, line) } else { Vec::new() };
            quoted.push(json!({"position": position, "excerpt": excerpt}));
        }
        if sites.first().is_some_and(|site| site.place.is_some()) {
            lines = parts::stack_lines(process, &sites, presentation.frames);
        }
    }
    let details = finding.details.iter().cloned().chain(parts::spread(report, &merged.processes)).chain(lines);
    json!({
        "rule": finding.rule.to_string(),
        "severity": finding.severity.to_string(),
        "message": inert(&finding.message),
        "process": first,
        "sites": ids,
        "quoted": quoted,
        "details": details.map(|line| inert(&line)).collect::<Value>(),
        "advice": finding.advice.iter().map(|line| inert(line)).collect::<Value>(),
    })
}

/// The place's line among those around it that are not blank.
fn excerpt(report: &ProcessReport, place: &Location) -> Vec<Value> {
    let Some(line) = place.line else { return Vec::new() };
    let read = |number: u32| {
        let text = report.source_line(&Location { line: Some(number), ..place.clone() })?;
        Some(json!({"number": number, "text": text, "marked": number == line}))
    };
    (line.saturating_sub(LINES_AROUND)..=line.saturating_add(LINES_AROUND)).filter_map(read).collect()
}
