//! Brings each site before the judge: alone, and then together with those that differ from it only in the callers of its line.

use culeak_record::{Kind, Language, Role};

use super::facts::Facts;
use super::{Analysis, Site, digest};
use crate::frameworks::pytorch::{Purpose, Sign};
use crate::judge::{self, Conditions, Judgement, Part, Run, Subject, Verdict};
use crate::symbols::Digest;
use crate::tally::{Tally, group_by};

pub fn give(analysis: &mut Analysis, facts: &[Facts], conditions: Conditions) {
    let judgements = judge_all(analysis, facts, conditions);
    for (site, tally) in analysis.sites.iter_mut().zip(&analysis.tallies) {
        site.verdict = judge::without_growth(tally);
    }
    for (ids, judgement) in judgements {
        for &id in &ids {
            let site = &mut analysis.sites[id];
            site.reasons = judgement.reasons.as_slice().into();
            site.unused_bytes =
                judgement.unused.filter(|_| ids.len() == 1).map(|unused| unused.bytes.min(site.live.bytes));
            if let Some(rise) = judgement.rise {
                (site.verdict, site.certain, analysis.rises[id]) =
                    (Verdict::Growing, Some(rise.is_certain), Some(rise));
            }
        }
    }
}

/// Each with the ids of its sites.
fn judge_all(analysis: &Analysis, facts: &[Facts], conditions: Conditions) -> Vec<(Vec<usize>, Judgement)> {
    let sites: Vec<&Site> = analysis.sites.iter().filter(|site| may_grow(site)).collect();
    let subjects: Vec<Subject> = sites.iter().map(|site| subject(site, analysis)).collect();
    let run = Run { snapshot: &analysis.snapshot, subjects: &subjects, conditions };
    let (mut judgements, mut unsuspected) = (Vec::new(), Vec::new());
    for (&site, &subject) in sites.iter().zip(&subjects) {
        match judge::judge(subject, &run) {
            Some(judgement) if site.is_visible_segment() && is_filled_by_blocks(site, &judgement, analysis, &run) => {}
            Some(judgement) => judgements.push((vec![site.id as usize], judgement)),
            None if site.place.is_some() && subject.tally.peak.count > 0 => unsuspected.push((site, subject)),
            None => {}
        }
    }
    let likeness =
        |(site, subject): &(&Site, Subject)| (subject.place, callee_of_place(site, facts), subject.tally.mean_size());
    for alike in group_by(unsuspected, likeness).iter().filter(|alike| alike.len() > 1) {
        let tally = Tally { highs: Vec::new(), ..Tally::of(alike.iter().map(|(_, subject)| subject.tally)) };
        if let Some(judgement) = judge::judge(Subject { tally: &tally, ..alike[0].1 }, &run) {
            judgements.push((alike.iter().map(|(site, _)| site.id as usize).collect(), judgement));
        }
    }
    judge::dismiss_small(judgements.iter_mut().map(|(_, judgement)| judgement), &run);
    judgements
}

fn may_grow(site: &Site) -> bool {
    match site.role {
        _ if site.kind.is_call() => false,
        // A framework's pool gives back what is idle when it must. Nothing says that the program's own does.
        _ if site.is_visible_segment() => site.is_segment_of_own_pool(),
        // Kernels are loaded on first use, all through a run, and a cache of events grows with each new burst of work.
        Role::Library => !matches!(site.kind, Kind::Module | Kind::Event),
        _ => true,
    }
}

fn subject<'a>(site: &'a Site, analysis: &'a Analysis) -> Subject<'a> {
    let device = analysis.snapshot.devices.iter().find(|device| Some(device.info.ordinal) == site.device);
    let is_julias = |&at: &u32| analysis.locations[at as usize].language == Language::Julia;
    let place = site.backward_place.unwrap_or(site.place_identity);
    Subject {
        tally: &analysis.tallies[site.id as usize],
        part: part(site),
        is_memory: site.kind.is_memory(),
        capacity: device.and_then(|device| device.info.capacity).filter(|_| site.kind.occupies_device()),
        holder: site.holder.as_deref(),
        waits_for_collector: analysis.is_julia && site.stack.iter().any(is_julias),
        place: Digest::NEW.number(place).number(site.kind as u64).number(site.role as u64).0,
    }
}

fn part(site: &Site) -> Part {
    match site.sign {
        _ if site.role == Role::Library || site.closed_pool.is_some() => Part::Cache,
        Some(Sign::BlasWorkspace) => Part::Cache,
        Some(Sign::For(Purpose::Weights)) => Part::Weights,
        Some(Sign::For(Purpose::Optimizer) | Sign::OptimizerStep) => Part::OptimizerState,
        Some(Sign::For(_) | Sign::Backward) => Part::InPass,
        _ => Part::Other,
    }
}

/// The frames from the allocation to the site's line.
fn callee_of_place(site: &Site, facts: &[Facts]) -> u64 {
    digest(Digest::NEW, &site.stack[..site.place.unwrap_or(0)], facts, |frame| frame.identity).0
}

/// A pool that grew to hold more blocks is not to blame: the lines that made those are judged in its place.
fn is_filled_by_blocks(segments: &Site, judgement: &Judgement, analysis: &Analysis, run: &Run) -> bool {
    let Some(rise) = judgement.rise else { return false };
    let is_cut_from_them = |site: &&Site| {
        site.kind.is_block() && site.device == segments.device && segments.labels.get("pool") == Some(&site.api)
    };
    let blocks = analysis.tally(&Vec::from_iter(analysis.sites.iter().filter(is_cut_from_them)));
    let [before, after] = [rise.from, rise.to].map(|level| run.floor(&blocks, run.tick_of(level.moment)).live);
    // Counts, since a block that keeps an arena from being freed may fill little of it.
    (after - before).count >= rise.gain().count.div_ceil(2)
}
