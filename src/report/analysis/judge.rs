//! Gives each site its verdict: alone first, then together with the rest of its place.

use culeak_record::{Kind, Role};

use super::{Analysis, Site};
use crate::Verdict;
use crate::tally::{Tally, group_by};
use crate::verdict::{self, Run, Subject};

pub fn give_verdicts(analysis: &mut Analysis) {
    let Analysis { snapshot, sites, tallies, rises, is_native, .. } = analysis;
    let tally = |site: &Site| &tallies[site.id as usize];
    let own = sites.iter().filter(|site| !site.kind.is_call() && site.role != Role::Library);
    // What follows a fatal failure is the printing of an error, and not work.
    let fatal = snapshot.failures.iter().filter(|failure| !failure.recovered).map(|failure| failure.last_seconds);
    let end_seconds =
        fatal.reduce(f64::max).map_or(snapshot.seconds, |seconds| seconds.max(snapshot.clock.last_seconds));
    let run = Run::new(&snapshot.clock, end_seconds, *is_native, own.map(tally));
    let judged: Vec<(&Site, Subject)> = sites.iter().filter_map(|site| Some((site, subject(site)?))).collect();
    for &(site, subject) in &judged {
        rises[site.id as usize] = verdict::rise(tally(site), subject, &run);
    }
    // The sites past the record's limit have no frames, and are unrelated stacks counted together.
    let rest = judged.iter().filter(|(site, _)| rises[site.id as usize].is_none() && site.place.is_some());
    for group in group_by(rest, |(site, _)| (site.place_identity, site.kind, site.role)) {
        let members: Vec<&Tally> = group.iter().map(|(site, _)| tally(site)).collect();
        if let Some((rise, shares)) = verdict::shared_rise(&members, group[0].1, &run) {
            for ((site, _), _) in group.iter().zip(shares).filter(|(_, has_share)| *has_share) {
                rises[site.id as usize] = Some(rise);
            }
        }
    }
    for ((site, tally), rise) in sites.iter_mut().zip(tallies.iter()).zip(rises.iter()) {
        site.verdict = if rise.is_some() { Verdict::Growing } else { verdict::without_growth(tally) };
    }
}

/// `None` for a site that is never growing.
fn subject(site: &Site) -> Option<Subject> {
    match site.role {
        _ if site.kind.is_call() || site.is_visible_segment() => None,
        // Kernels are loaded on first use, all through a run, and a cache of events grows with each new burst of work.
        Role::Library if matches!(site.kind, Kind::Module | Kind::Event) => None,
        Role::Library => Some(Subject::Library),
        Role::Segment => Some(Subject::Pool),
        Role::Program => Some(Subject::Program),
    }
}
