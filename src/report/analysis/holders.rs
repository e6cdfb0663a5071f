//! Gives each site what the searches said of it.

use std::sync::Arc;

use culeak_record::{Extent, Language, Sighting, Statement, Step};
use foldhash::HashMap;

use super::Site;
use crate::{Location, Owner};

const ENOUGH_OBJECTS: u64 = 8;

/// `sightings` has each one's site. The statements that keep are added to `locations`.
pub fn give(sites: &mut [Site], mut sightings: Vec<(usize, Sighting)>, locations: &mut Vec<Arc<Location>>) {
    let mut known = HashMap::default();
    sightings.sort_by_key(|(_, sighting)| sighting.objects);
    for (id, Sighting { mut holder, objects }) in sightings {
        let site = &mut sites[id];
        if let Some(reach) = holder.reach.take() {
            let whole = site.reach.get_or_insert_default();
            whole.reachable = whole.reachable.saturating_add(reach.reachable);
            whole.lost = whole.lost.saturating_add(reach.lost);
            whole.uncertain = whole.uncertain.saturating_add(reach.uncertain);
            whole.uncertainty = reach.uncertainty.or(whole.uncertainty);
            if !reach.path.is_empty() {
                whole.path = reach.path;
            }
        }
        // What held a site's first few objects says nothing of the many that came later, nor does one array of a closed pool.
        if site.closed_pool.is_some() || objects < ENOUGH_OBJECTS.min(site.peak.count / 2) {
            continue;
        }
        if holder.paths == [[Step::Garbage]] {
            site.searched = Some(Extent::OwnVariables);
            continue;
        }
        if !holder.is_known() {
            site.searched = holder.searched;
            continue;
        }
        let statements = candidates(&holder.statements, site, locations).into_iter().map(|statement| {
            *known.entry((statement.file.clone(), statement.line)).or_insert_with(|| {
                locations.push(Arc::new(location_of(statement)));
                locations.len() as u32 - 1
            })
        });
        site.keeping = statements.collect();
        site.holder = Some(Arc::new(holder));
    }
}

/// Of several, one that is on the site's own stack stores what it has just made.
fn candidates<'a>(statements: &'a [Statement], site: &Site, locations: &[Arc<Location>]) -> Vec<&'a Statement> {
    let is_on_stack = |statement: &&Statement| {
        let is_inside = |frame: &Location| {
            frame.file() == statement.file
                && frame.line.is_some_and(|line| (statement.line..=statement.last_line).contains(&line))
        };
        site.stack.iter().any(|&at| is_inside(&locations[at as usize]))
    };
    let on_stack: Vec<&Statement> = statements.iter().filter(is_on_stack).collect();
    if on_stack.is_empty() { statements.iter().collect() } else { on_stack }
}

pub fn location_of(statement: &Statement) -> Location {
    Location {
        language: if statement.file.ends_with(".jl") { Language::Julia } else { Language::Python },
        function: statement.function.as_deref().map(Arc::from),
        file: Some(statement.file.as_str().into()),
        line: Some(statement.line),
        owner: Owner::User,
        ..Location::UNKNOWN
    }
}
