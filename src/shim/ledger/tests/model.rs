//! What the ledger must say, worked out the slow and obvious way: from a list of all that is alive.

use std::collections::BTreeMap;

use culeak_record::{Amount, Pointer, SiteId, Tick};

type BySite = BTreeMap<SiteId, Amount>;

#[derive(Clone, Copy)]
pub struct Thing {
    pub site: SiteId,
    /// `None` once it can be neither freed nor found.
    pub address: Option<u64>,
    pub bytes: u64,
    /// `None` for what occupies no device.
    pub device: Option<u32>,
    pub context: Option<u32>,
    pub is_librarys: bool,
    pub is_reclaimed: bool,
}

struct Moment {
    maker: SiteId,
    before: BySite,
    after: BySite,
}

#[derive(Default)]
pub struct Model {
    pub things: Vec<Thing>,
    pub totals: BySite,
    pub peaks: BySite,
    /// The most bytes on each device, and who held them.
    pub device_peaks: BTreeMap<Option<u32>, (u64, BySite)>,
    freed: BTreeMap<u64, SiteId>,
    moments: Vec<Moment>,
}

pub fn of(amounts: &BySite, site: SiteId) -> Amount {
    amounts.get(&site).copied().unwrap_or_default()
}

impl Model {
    pub fn sum(&self, is_wanted: impl Fn(&Thing) -> bool) -> BySite {
        let mut sums = BySite::new();
        for thing in self.things.iter().filter(|thing| is_wanted(thing)) {
            sums.insert(thing.site, of(&sums, thing.site) + Amount::one(thing.bytes));
        }
        sums
    }

    pub fn at(&self, address: u64) -> Option<&Thing> {
        self.things.iter().find(|thing| thing.address == Some(address))
    }

    pub fn make(&mut self, thing: Thing) {
        self.things.iter_mut().filter(|old| old.address == thing.address).for_each(|old| old.address = None);
        let before = self.sum(|_| true);
        self.things.push(thing);
        let (site, after) = (thing.site, self.sum(|_| true));
        self.totals.insert(site, of(&self.totals, site) + Amount::one(thing.bytes));
        self.peaks.insert(site, of(&self.peaks, site).most(of(&after, site)));
        self.moments.extend((!thing.is_librarys).then_some(Moment { maker: site, before, after }));

        let holders = self.sum(|other| other.device == thing.device && !other.is_reclaimed);
        let bytes = holders.values().map(|amount| amount.bytes).sum();
        if self.device_peaks.get(&thing.device).is_none_or(|peak| bytes > peak.0) {
            self.device_peaks.insert(thing.device, (bytes, holders));
        }
    }

    pub fn free(&mut self, address: u64) {
        for thing in self.things.extract_if(.., |thing| thing.address == Some(address)) {
            self.freed.insert(address, thing.site);
        }
    }

    /// Frees nothing, but makes this the last thing that the program tried to free there.
    pub fn refuse(&mut self, address: u64) {
        self.freed.extend(self.at(address).map(|thing| (address, thing.site)));
    }

    /// An interpreter's shutdown frees it.
    pub fn reclaim(&mut self, address: u64) {
        for thing in self.things.iter_mut().filter(|thing| thing.address == Some(address)) {
            *thing = Thing { address: None, is_reclaimed: true, ..*thing };
            self.freed.insert(address, thing.site);
        }
    }

    pub fn end_context(&mut self, context: u32) {
        let is_inside = |thing: &Thing| thing.context == Some(context);
        self.things.retain(|thing| !(is_inside(thing) && thing.is_librarys && !thing.is_reclaimed));
        self.things.iter_mut().filter(|thing| is_inside(thing)).for_each(|thing| thing.is_reclaimed = true);
    }

    pub fn pointer(&self, address: u64, offset: u64) -> Pointer {
        match (self.at(address), offset) {
            (Some(thing), 0) if thing.is_reclaimed => Pointer::Reclaimed { made: thing.site },
            (Some(thing), 0) => Pointer::Live { made: thing.site },
            (Some(thing), _) if offset < thing.bytes => Pointer::Inside { made: thing.site, offset },
            (None, 0) => {
                self.freed.get(&address).map_or(Pointer::Unknown, |&made| Pointer::Freed { made, freed: None })
            }
            _ => Pointer::Unknown,
        }
    }

    pub fn history(&self, site: SiteId) -> Vec<Tick> {
        let ticks = self.moments.chunks(self.moments.len().div_ceil(64).next_power_of_two());
        let tick = |moments: &[Moment]| Tick {
            floor: moments.iter().map(|moment| of(&moment.before, site)).reduce(Amount::least).unwrap(),
            end_bytes: of(&moments.last().unwrap().after, site).bytes,
            allocations: moments.iter().filter(|moment| moment.maker == site).count() as u64,
            mean_birth: 0,
        };
        ticks.map(tick).collect()
    }
}
