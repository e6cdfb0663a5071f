//! Folded stacks, which `flamegraph.pl`, inferno and speedscope read: `outer;inner;call BYTES`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use culeak_report::{Report, Site, Verdict, inert};

use super::places;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut stacks = BTreeMap::<String, u64>::new();
    for process in &report.processes {
        let names: Vec<String> =
            process.locations.iter().map(|location| name(&location.describe(&process.process.directory))).collect();
        for site in places::holders(process).filter(|site| weight(site) > 0) {
            let call = name(&site.api);
            let frames = places::frames(process, site).rev().map(|index| names[index].as_str());
            let stack: Vec<&str> = site.cut.then_some("[cut]").into_iter().chain(frames).chain([&*call]).collect();
            let bytes = stacks.entry(stack.join(";")).or_default();
            *bytes = bytes.saturating_add(weight(site));
        }
    }
    stacks.iter().try_for_each(|(stack, bytes)| writeln!(out, "{stack} {bytes}"))
}

/// What piled up is often freed just before the end, and it is what the graph is for.
fn weight(site: &Site) -> u64 {
    if site.verdict == Verdict::Growing { site.peak.bytes } else { site.live.bytes }
}

/// The format cannot quote its separator.
fn name(text: &str) -> String {
    inert(text).replace(';', "\\u{3b}")
}
