//! What each device held at its peak.

use std::cmp::Reverse;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use culeak_record::{Amount, Kind, Role};

use crate::division::inside_library;
use crate::judge::BYTES_THAT_MATTER;
use crate::pools::PYTORCH_PINNED;
use crate::tally::group_by;
use crate::words::{MIB, bytes, counted, inert, number, shorten, sum, times};
use crate::{Division, Presentation, ProcessReport, Site, Verdict};

const WIDEST_PLACE: usize = 40;
const ROUNDING: &str = "lost as PyTorch rounds each pinned tensor up to a power of two";

/// A device, or the memory that is on none.
struct Table<'a> {
    title: String,
    total: u64,
    /// Growing places first, then the largest.
    rows: Vec<Row>,
    rest: Vec<(String, u64)>,
    most_held: Option<u64>,
    shortfall: Option<u64>,
    division: Option<Division<'a>>,
}

/// The sites of one place, kind and verdict.
struct Row {
    bytes: u64,
    /// A call that makes nothing has none.
    verdict: Option<Verdict>,
    place: String,
    what: String,
    /// For a line that has most of the memory, the frames of the library that it calls.
    inside: Vec<(u64, String)>,
}

impl Row {
    fn is_growing(&self) -> bool {
        self.verdict == Some(Verdict::Growing)
    }
}

/// A line for each device.
pub fn write_brief(report: &ProcessReport, out: &mut dyn Write) -> io::Result<()> {
    for table in tables(report) {
        let largest = table.rows.iter().max_by_key(|row| row.bytes).filter(|row| row.bytes > 0);
        let largest = largest
            .map_or(String::new(), |row| format!("; the largest site, {}, held {}", row.place, bytes(row.bytes)));
        let rounding = table.rest.iter().find(|(name, size)| name == ROUNDING && *size >= BYTES_THAT_MATTER);
        let rounding = rounding.map_or(String::new(), |(name, size)| format!("; {} was {name}", bytes(*size)));
        writeln!(out, "{} at its peak: {}{largest}{rounding}", table.title, bytes(table.total))?;
        if let Some(division) = table.division {
            writeln!(out, "Its tensors then: {}", division.in_one_line())?;
        }
    }
    Ok(())
}

pub fn write(report: &ProcessReport, presentation: &Presentation, out: &mut dyn Write) -> io::Result<()> {
    let style = |style: Style| if presentation.colour { style } else { Style::new() };
    let bold = style(Style::new().bold());
    for mut table in tables(report) {
        writeln!(out, "{bold}{} at its peak: {}{bold:#}", table.title, bytes(table.total))?;
        let others = table.rows.split_off(table.rows.len().min(presentation.top));
        let width = table.rows.iter().map(|row| row.place.chars().count()).max().unwrap_or(0);
        for row in &table.rows {
            let alarm = style(if row.is_growing() { AnsiColor::Red.on_default() } else { Style::new() });
            let verdict = row.verdict.map_or(String::new(), |verdict| verdict.to_string());
            writeln!(out, "{:>12}  {alarm}{verdict:7}{alarm:#}  {:width$}  {}", bytes(row.bytes), row.place, row.what)?;
            for (size, frame) in &row.inside {
                writeln!(out, "{:23}{} in {}", "", bytes(*size), inert(frame))?;
            }
        }
        if !others.is_empty() {
            let size = bytes(sum(others.iter().map(|row| row.bytes)));
            writeln!(out, "{size:>12}  at {}", counted(others.len() as u64, "other place"))?;
        }
        for (name, size) in &table.rest {
            writeln!(out, "{:>12}  {name}", bytes(*size))?;
        }
        if let Some(most) = table.most_held.filter(|&most| most >= table.total.saturating_add(BYTES_THAT_MATTER)) {
            writeln!(out, "{:>12}  was held at another moment, idle pools included", bytes(most))?;
        }
        if let Some(shortfall) = table.shortfall.filter(|&size| size >= BYTES_THAT_MATTER) {
            writeln!(
                out,
                "{:>12}  more was in our books at the end than the driver counts for the process",
                bytes(shortfall)
            )?;
        }
        if let Some(division) = table.division {
            writeln!(out, "{bold}Its tensors then, by purpose{bold:#}")?;
            for (size, purpose, parts) in division.rows(|site| report.place_name(site)) {
                writeln!(out, "{:>12}  {purpose:11}  {}", bytes(size), inert(&parts))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn tables(report: &ProcessReport) -> Vec<Table<'_>> {
    let holding = report.sites.iter().filter(|site| !site.is_visible_segment());
    let devices = report.devices.iter().map(|device| {
        let here =
            holding.clone().filter(|site| site.kind.occupies_device() && site.device == Some(device.info.ordinal));
        let name = device.info.name.as_ref().map_or(String::new(), |name| format!(" ({})", inert(name)));
        let title = format!("GPU {}{name}", device.info.ordinal);
        let division = Division::at_peak(&report.sites, device.info.ordinal);
        Table {
            most_held: device.held_peak_bytes,
            shortfall: device.shortfall_bytes(),
            division,
            ..table(report, title, here.collect(), &device.rest_at_peak)
        }
    });
    let elsewhere = holding.clone().filter(|site| site.kind.is_memory() && !site.kind.occupies_device());
    let has_finding = |site: &Site| report.findings.iter().any(|finding| finding.sites.contains(&site.id));
    let table = table(
        report,
        "Pinned, managed and imported memory".to_owned(),
        elsewhere.clone().collect(),
        &rest_of_pinned(report),
    );
    let elsewhere = Some(table).filter(|table| table.total >= MIB || elsewhere.clone().any(has_finding));
    devices.chain(elsewhere).filter(|table| table.total > 0).collect()
}

/// What pools of pinned memory held at the peak beside their blocks.
fn rest_of_pinned(report: &ProcessReport) -> Vec<(String, u64)> {
    let pinned = || report.sites.iter().filter(|site| site.kind.is_pinned());
    let bytes_of =
        |is_meant: fn(&Site) -> bool| sum(pinned().filter(|site| is_meant(site)).map(|site| site.at_device_peak.bytes));
    let beside_blocks = bytes_of(Site::is_drivers_segment).saturating_sub(bytes_of(Site::is_block_in_use));
    let lost = pinned().filter(|site| site.pool() == Some(&PYTORCH_PINNED)).filter_map(|site| {
        let Amount { count, bytes } = site.at_device_peak;
        bytes.checked_div(count)?.checked_next_power_of_two()?.checked_mul(count)?.checked_sub(bytes)
    });
    let lost = sum(lost).min(beside_blocks);
    let rows = [(ROUNDING, lost), ("idle in pools of pinned memory", beside_blocks - lost)];
    rows.into_iter().filter(|(_, size)| *size > 0).map(|(name, size)| (name.to_owned(), size)).collect()
}

fn table(report: &ProcessReport, title: String, sites: Vec<&Site>, rest: &[(String, u64)]) -> Table<'static> {
    let at_peak = |sites: &[&Site]| sum(sites.iter().map(|site| site.at_device_peak.bytes));
    let total = at_peak(&sites).saturating_add(sum(rest.iter().map(|(_, size)| *size)));
    let is_background = |site: &&Site| site.kind == Kind::Context && site.verdict != Verdict::Growing;
    let (contexts, sites): (Vec<&Site>, Vec<&Site>) = sites.into_iter().partition(is_background);
    let sites = sites.into_iter().filter(|site| site.at_device_peak.bytes > 0 || site.verdict == Verdict::Growing);
    let places = group_by(sites, |site| {
        (site.place_identity, site.kind, site.role, site.noun(), site.cause(), site.verdict == Verdict::Growing)
    });
    let in_use = sum(places.iter().map(|sites| at_peak(sites)));
    let mut rows: Vec<Row> = places.iter().map(|sites| row(report, sites, in_use)).collect();
    rows.sort_by_key(|row| (!row.is_growing(), Reverse(row.bytes)));
    let context = Some(("CUDA context".to_owned(), at_peak(&contexts))).filter(|(_, size)| *size > 0);
    Table {
        title,
        total,
        rows,
        most_held: None,
        shortfall: None,
        division: None,
        rest: context.into_iter().chain(rest.iter().cloned()).collect(),
    }
}

fn row(report: &ProcessReport, sites: &[&Site], in_use: u64) -> Row {
    let (first, size) = (sites[0], sum(sites.iter().map(|site| site.at_device_peak.bytes)));
    let shares = sites.iter().map(|&site| (site, site.at_device_peak.bytes));
    let pile = sum(sites.iter().map(|site| site.pile().bytes));
    let count = sum(sites.iter().map(|site| site.at_device_peak.count));
    let made = sum(sites.iter().map(|site| site.total.count));
    let verdict = sites.iter().map(|site| site.verdict).min().unwrap_or(first.verdict);
    let remark = match (first.role, first.closed_pool) {
        (_, Some(pool)) => format!(" of {}, contents unknown", pool.name),
        _ if first.is_per_task && count > 1 => ", one for each task".to_owned(),
        (Role::Library, _) => ", a library's own".to_owned(),
        _ if verdict == Verdict::Growing && bytes(pile) != bytes(size) => format!(", and {} in the end", bytes(pile)),
        _ if verdict == Verdict::Growing || made / 2 < count => String::new(),
        _ if count == 1 => format!(", made {}", times(made)),
        _ => format!(", of {} made", number(made)),
    };
    Row {
        bytes: size,
        inside: if size > in_use / 2 { inside_library(&Vec::from_iter(shares), &report.locations) } else { Vec::new() },
        verdict: Some(verdict).filter(|_| first.kind != Kind::Cost),
        place: inert(&short_place(report, first)),
        what: if first.kind == Kind::Cost { first.what_a_cost_is() } else { counted(count, first.noun()) + &remark },
    }
}

/// A long function loses its module, its template arguments and then its outer namespaces. A file keeps its end.
fn short_place(report: &ProcessReport, site: &Site) -> String {
    let fits = |name: &str| name.chars().count() <= WIDEST_PLACE;
    let name = report.place_name(site);
    match report.place(site).filter(|place| place.file.is_none()).and_then(|place| place.function.as_deref()) {
        _ if fits(&name) => name,
        Some(function) => {
            let function = function.split_once('<').map_or(function, |(name, _)| name);
            let mut ends = std::iter::successors(Some(function), |name| Some(name.split_once("::")?.1));
            ends.find(|name| fits(name)).map_or_else(|| shorten(function, WIDEST_PLACE - 1), str::to_owned)
        }
        None => format!("…{}", name.chars().skip(name.chars().count() + 1 - WIDEST_PLACE).collect::<String>()),
    }
}
