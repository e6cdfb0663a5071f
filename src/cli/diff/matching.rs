//! Pairs the sites of two reports.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use culeak_record::{Amount, Kind};
use culeak_report::words::base_name;
use culeak_report::{Location, Owner, ProcessReport, Report, Site, group_by};
use foldhash::HashMap;

/// The sites of one key, over all processes and devices.
#[derive(Clone, Copy)]
pub struct Holding<'a> {
    pub process: &'a ProcessReport,
    pub site: &'a Site,
    pub live: Amount,
}

pub struct Change<'a> {
    /// From the later report, if the site is in it.
    pub holding: Holding<'a>,
    pub before: Amount,
    pub after: Amount,
}

impl Change<'_> {
    pub fn bytes(&self) -> i128 {
        i128::from(self.after.bytes) - i128::from(self.before.bytes)
    }

    pub fn count(&self) -> i128 {
        i128::from(self.after.count) - i128::from(self.before.count)
    }

    pub fn is_rise(&self) -> bool {
        (self.bytes(), self.count()) > (0, 0)
    }
}

/// The largest rise first, and the largest fall last.
pub fn changes<'a>(before: &'a Report, after: &'a Report) -> Vec<Change<'a>> {
    let sides = [before, after].into_iter().enumerate();
    let all = sides.flat_map(|(side, report)| holdings(report).map(move |holding| (side, holding)));
    let alike = group_by(all, |(_, holding)| holding.without_lines());
    let mut changes: Vec<Change<'_>> = alike.iter().flat_map(|alike| pair(alike)).collect();
    changes.retain(|change| change.before != change.after);
    changes.sort_by_key(|change| (-change.bytes(), -change.count()));
    changes
}

/// A pool's segments are left out where its blocks are there, so that no byte counts twice.
fn holdings(report: &Report) -> impl Iterator<Item = Holding<'_>> {
    let mut by_key = HashMap::default();
    for process in &report.processes {
        let holds = |site: &&Site| !site.is_visible_segment() && (!site.kind.is_call() || site.kind == Kind::Cost);
        for site in process.sites.iter().filter(holds) {
            let holding = by_key.entry(site.key).or_insert(Holding { process, site, live: Amount::default() });
            holding.live = holding.live + site.live;
        }
    }
    let mut holdings: Vec<Holding<'_>> = by_key.into_values().collect();
    holdings.sort_unstable_by_key(|holding| holding.site.key);
    holdings.into_iter()
}

/// Sites that differ only in their lines are paired by key or, if an edit has moved the lines, in their order.
fn pair<'a>(alike: &[(usize, Holding<'a>)]) -> Vec<Change<'a>> {
    let [before, after] = [0, 1].map(|wanted| {
        let mut side: Vec<Holding<'_>> = alike.iter().filter(|(side, _)| *side == wanted).map(|one| one.1).collect();
        side.sort_by_cached_key(|holding| holding.frames().map(|frame| frame.line).collect::<Vec<_>>());
        side
    });
    let in_order = || before.iter().zip(&after);
    let has_moved = |(old, new): (&Holding<'_>, &Holding<'_>)| old.site.key != new.site.key && old.age() != new.age();
    if before.len() == after.len() && in_order().any(has_moved) {
        return in_order().map(|(old, &new)| Change { holding: new, before: old.live, after: new.live }).collect();
    }
    let same_keys = group_by(alike, |(_, holding)| holding.site.key);
    let change = |same: &Vec<&(usize, Holding<'a>)>| {
        let live = |wanted| same.iter().find(|(side, _)| *side == wanted).map_or(Amount::default(), |one| one.1.live);
        Change { holding: same[same.len() - 1].1, before: live(0), after: live(1) }
    };
    same_keys.iter().map(change).collect()
}

impl<'a> Holding<'a> {
    fn frames(&self) -> impl Iterator<Item = &'a Location> + use<'a> {
        self.process.stack(self.site).filter(|frame| frame.owner != Owner::Interpreter)
    }

    fn without_lines(&self) -> impl std::hash::Hash + Eq + use<'a> {
        // nvcc's temporary files have its pid in their names.
        let file =
            |frame: &'a Location| frame.file.as_deref().map(base_name).filter(|name| !name.starts_with("tmpxft_"));
        let frames: Vec<_> = self.frames().map(|frame| (frame.function.as_deref(), file(frame))).collect();
        (self.site.kind, &*self.site.api, frames)
    }

    /// When each frame's code was built or written. Unknown for a script that has been edited since it ran.
    fn age(&self) -> Vec<Option<u64>> {
        let process = &self.process.process;
        let written_at = |frame: &Location| {
            let file = fs::metadata(Path::new(&process.directory).join(frame.file.as_deref()?)).ok()?;
            let time = file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_nanos() as u64;
            (time <= process.started_at).then_some(time)
        };
        self.frames().map(|frame| frame.built_at.or_else(|| written_at(frame))).collect()
    }
}
