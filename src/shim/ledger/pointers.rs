//! Keeps what the scan at the start of exit found of each live resource, until the destructors have freed theirs.

use std::io;
use std::ops::Range;

use culeak_record::{Holder, Kind, Reach, Sighting, SiteId, Step, Uncertainty};
use culeak_report::{Made, group_by};

use super::{Map, Resources};
use crate::guest::Lock;

pub struct Pointers {
    resources: &'static Resources,
    /// By site and address.
    found: Lock<Map<(SiteId, u64), Pointer>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pointer {
    /// By this path.
    Kept(Vec<Step>),
    Lost,
    Uncertain(Uncertainty),
}

/// What a pointer may lead to.
pub struct Target {
    pub site: SiteId,
    pub kind: Kind,
    address: u64,
    /// A pointer this far past the address still counts.
    bytes: u64,
}

impl Target {
    pub fn range(&self) -> Range<usize> {
        self.address as usize..self.address.saturating_add(self.bytes) as usize
    }
}

impl Pointers {
    pub(super) fn new(resources: &'static Resources) -> Self {
        Self { resources, found: Lock::default() }
    }

    /// In rising order. A plan is a small number, which would be found anywhere.
    pub fn targets(&self) -> io::Result<Vec<Target>> {
        let mut targets = Vec::new();
        for kind in
            Kind::all().filter(|kind| kind.is_memory() || matches!(kind, Kind::Handle | Kind::Graph | Kind::Stream))
        {
            let is_handle = !kind.is_memory() || kind == Kind::Array;
            let target = |made: Made| {
                let bytes = if is_handle { 1 } else { made.bytes.max(1) };
                Some(Target { site: made.site, kind, address: made.address?, bytes })
            };
            let live =
                self.resources.made_since(0, |account| account.operation.kind == kind && account.is_programs())?;
            targets.extend(live.into_iter().filter_map(target));
        }
        targets.sort_unstable_by_key(|target| target.address);
        Ok(targets)
    }

    pub fn note(&self, found: impl Iterator<Item = (Target, Pointer)>) {
        self.found.lock().extend(found.map(|(target, pointer)| ((target.site, target.address), pointer)));
    }

    pub fn write(&self) -> io::Result<()> {
        let found = std::mem::take(&mut *self.found.lock());
        if found.is_empty() {
            return Ok(());
        }
        for live in group_by(self.resources.kept_since(0)?, |made| made.site) {
            let (mut paths, mut reasons, mut lost) = (Vec::new(), Vec::new(), 0);
            for pointer in live.iter().filter_map(|made| found.get(&(made.site, made.address?))) {
                match pointer {
                    Pointer::Kept(path) => paths.push(path),
                    Pointer::Uncertain(reason) => reasons.push(*reason),
                    Pointer::Lost => lost += 1,
                }
            }
            let (reachable, uncertain) = (paths.len() as u64, reasons.len() as u64);
            let uncertainty = group_by(reasons, |reason| *reason).into_iter().max_by_key(Vec::len).map(|same| same[0]);
            let commonest = group_by(paths, |path| format!("{path:?}")).into_iter().max_by_key(Vec::len);
            let path = commonest.as_ref().map_or(Vec::new(), |same| same[0].clone());
            let has_one_holder = commonest.is_some_and(|same| same.len() == live.len());
            let holder = Holder::at(Vec::from_iter(has_one_holder.then(|| path.clone())));
            let reach = Some(Reach { reachable, lost, path, uncertain, uncertainty });
            let sighting = Sighting { holder: Holder { reach, ..holder }, objects: live.len() as u64 };
            self.resources.accounts.book.lock().writer.holder(live[0].site, &sighting)?;
        }
        Ok(())
    }
}
