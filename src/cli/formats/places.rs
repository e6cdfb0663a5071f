//! Sites as the formats add them up: each byte once, by the line that made it.

use std::cmp::Reverse;

use culeak_record::{Amount, Kind};
use culeak_report::{Location, Owner, ProcessReport, Site, Verdict, group_by, inert};

/// False for a segment whose blocks have sites of their own, and for a call that takes nothing.
pub fn is_holder(site: &Site) -> bool {
    !site.is_visible_segment() && !matches!(site.kind, Kind::Search | Kind::Logging | Kind::Free)
}

pub fn holders(report: &ProcessReport) -> impl Iterator<Item = &Site> {
    report.sites.iter().filter(|site| is_holder(site))
}

/// The device whose memory the site's bytes are.
pub fn gpu(site: &Site) -> Option<u32> {
    site.device.filter(|_| site.kind.occupies_device())
}

/// Indexes into the process's locations, innermost first, without the interpreter's own code.
pub fn frames<'a>(report: &'a ProcessReport, site: &'a Site) -> impl DoubleEndedIterator<Item = usize> {
    let is_telling =
        |index: &usize| report.locations[*index].owner != Owner::Interpreter || site.place_location() == Some(*index);
    site.stack.iter().map(|&index| index as usize).filter(is_telling)
}

/// Such as `rank 3`, or `pid 4242`.
pub fn process_name(report: &ProcessReport) -> String {
    report.process.rank.map_or_else(|| format!("pid {}", report.process.pid), |rank| format!("rank {rank}"))
}

/// The holders of one kind, on one device, that one line made.
pub struct Place<'a> {
    /// Such as `train.py:15`.
    pub name: String,
    pub sites: Vec<&'a Site>,
}

impl<'a> Place<'a> {
    /// The growing ones first, then by `size`.
    pub fn ranked(report: &'a ProcessReport, size: fn(&Site) -> Amount) -> Vec<Self> {
        let groups = group_by(holders(report), |site| (site.place_identity, site.kind, site.device));
        let named = |sites: Vec<&'a Site>| {
            let name = inert(&report.place(sites[0]).unwrap_or(&Location::UNKNOWN).brief());
            Self { name, sites }
        };
        let mut places: Vec<Self> = groups.into_iter().map(named).collect();
        places.sort_by_cached_key(|place| (!place.is_growing(), Reverse(place.sum(size).bytes)));
        places
    }

    pub fn is_growing(&self) -> bool {
        self.sites.iter().any(|site| site.verdict == Verdict::Growing)
    }

    pub fn sum(&self, figure: fn(&Site) -> Amount) -> Amount {
        self.sites.iter().fold(Amount::default(), |sum, site| sum + figure(site))
    }
}
