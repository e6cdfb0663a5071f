//! A difference as text and as JSON.

use std::io::{self, Write};

use culeak_record::Amount;
use culeak_report::words::{bytes, counted, inert, sum};
use culeak_report::{Location, Owner, Report, parts};
use serde_json::{Value, json};

use super::Difference;
use super::matching::{Change, Holding};

const SCHEMA: u32 = 1;

pub fn text(difference: &Difference<'_>, too_small: u64, top: usize, out: &mut impl Write) -> io::Result<()> {
    let Difference { before, after, changes, .. } = difference;
    writeln!(out, "from: {}\n  to: {}\n", title(before), title(after))?;
    let (rises, falls) = changes.split_at(changes.partition_point(Change::is_rise));
    let shown: Vec<&Change<'_>> = rises.iter().take(top).chain(falls.iter().rev().take(top)).collect();
    let rows: Vec<[String; 3]> = shown.iter().map(|change| figures(change)).collect();
    let [sizes, levels, counts] = [0, 1, 2].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    for ([size, level, count], change) in rows.iter().zip(&shown) {
        writeln!(out, "  {size:>sizes$}  {level:levels$}  {count:counts$}  {}", inert(&place(&change.holding)))?;
    }
    match changes.len() - shown.len() {
        0 if changes.is_empty() => write!(out, "No site changed.")?,
        more => {
            if more > 0 {
                writeln!(out, "  … and {}; --top all shows all", counted(more as u64, "more site"))?;
            }
            let net = signed(changes.iter().map(Change::bytes).sum(), bytes);
            write!(out, "\n{} changed, by {net} in all.", counted(changes.len() as u64, "site"))?;
        }
    }
    let hidden = sum(after.processes.iter().map(|process| process.hidden.sites)).saturating_add(too_small);
    if hidden > 0 {
        write!(out, " Hidden by filters and suppressions: {}.", counted(hidden, "site"))?;
    }
    match difference.growing() {
        0 => writeln!(out)?,
        growing => writeln!(out, "\nerror[growth]: {} rose", counted(growing as u64, "site"))?,
    }
    difference.gaps().try_for_each(|gap| writeln!(out, "error[{}]: {}", gap.rule, gap.message))
}

fn title(report: &Report) -> String {
    match report.processes.as_slice() {
        [only] => parts::headline(only),
        all => counted(all.len() as u64, "process"),
    }
}

fn figures(change: &Change<'_>) -> [String; 3] {
    [
        signed(change.bytes(), bytes),
        format!("{} → {}", bytes(change.before.bytes), bytes(change.after.bytes)),
        signed(change.count(), |count| counted(count, change.holding.site.noun())),
    ]
}

fn signed(value: i128, words: impl Fn(u64) -> String) -> String {
    let sign = if value < 0 { '-' } else { '+' };
    format!("{sign}{}", words(value.unsigned_abs().try_into().unwrap_or(u64::MAX)))
}

/// With its caller, since one line may be several sites.
fn place(Holding { process, site, .. }: &Holding<'_>) -> String {
    let place = process.place(site).unwrap_or(&Location::UNKNOWN).describe(&process.process.directory);
    let mut outer = process.stack(site).skip(site.place.map_or(0, |position| position + 1));
    match outer.find(|frame| frame.owner == Owner::User && frame.line.is_some()) {
        Some(caller) => format!("{place}, called from {}", caller.brief()),
        None => place,
    }
}

pub fn json(difference: &Difference<'_>, out: &mut impl Write) -> io::Result<()> {
    let amount = |live: Amount| json!({"live_count": live.count, "live_bytes": live.bytes});
    let frame = |frame: &Location| {
        let (function, file, module) = (frame.function.as_deref(), frame.file.as_deref(), frame.module.as_deref());
        json!({"function": function, "file": file, "line": frame.line, "module": module})
    };
    let site = |change: &Change<'_>| {
        let Holding { process, site, .. } = change.holding;
        json!({
            "key": format!("{:016x}", site.key),
            "kind": site.kind.name(),
            "api": &*site.api,
            "place": process.place_name(site),
            "before": amount(change.before),
            "after": amount(change.after),
            "growth": difference.is_growth(change),
            "stack": process.stack(site).map(frame).collect::<Value>(),
        })
    };
    let (sites, gaps) = (difference.changes.iter().map(site), difference.gaps().map(|gap| gap.message.as_str()));
    writeln!(
        out,
        "{}",
        json!({"schema": SCHEMA, "sites": sites.collect::<Value>(), "incomplete": gaps.collect::<Value>()})
    )
}
