//! Memory that calls took without allocating by name. It has no address to be freed by, so it is given back by amount.

use std::io;

use culeak_record::captured::Stack;

use super::{Ending, Key, Resource, Resources, Space};
use crate::guest::Lock;

pub struct Costs {
    resources: &'static Resources,
    /// With their devices, the latest last.
    taken: Lock<Vec<(u32, Key)>>,
}

impl Costs {
    pub(super) fn new(resources: &'static Resources) -> Self {
        Self { resources, taken: Lock::default() }
    }

    pub fn note(&self, device: u32, cost: Key) {
        let mut taken = self.taken.lock();
        if taken.len() == taken.capacity() {
            // The others went with their contexts.
            taken.retain(|(_, key)| self.resources.find(*key).is_some());
        }
        taken.push((device, cost));
    }

    /// It was a cost of just this size, if there is one. Where several lines may have given it, each keeps only what is surely
    /// still its own, and the rest goes to a site without a line.
    pub fn give_back(&self, device: u32, bytes: u64, now: f64) -> io::Result<()> {
        let mut taken = self.taken.lock();
        let on_device = taken.iter().rev().filter(|cost| cost.0 == device);
        let mut costs: Vec<_> = on_device.filter_map(|&(_, key)| self.resources.find(key)).collect();
        if costs.iter().any(|(cost, _)| cost.bytes() == bytes) {
            costs.retain(|(cost, _)| cost.bytes() == bytes);
        }
        let Some(&(latest, site)) = costs.first() else { return Ok(()) };
        let is_one_site = costs.iter().all(|(_, other)| other.site == site.site);
        let mut lowered = 0;
        for (cost, _) in costs {
            let share = cost.bytes().min(if is_one_site { bytes - lowered } else { bytes });
            if share == cost.bytes() {
                self.resources.end(cost.key(), Ending::Freed)?;
            } else if share > 0 {
                self.resources.resize(cost.key(), -(share as i64), now)?;
            }
            lowered += share;
        }
        if lowered <= bytes {
            return Ok(());
        }
        let no_line = self.resources.accounts.of_stack(site.operation, site.role, &Stack::default())?;
        let rest = Resource {
            key: self.resources.fresh_key(Space::Numbered),
            bytes: lowered - bytes,
            context: latest.context(),
        };
        taken.push((device, rest.key));
        self.resources.make(no_line, rest, now)
    }
}
