//! Turns entries into a snapshot, checking every reference between them.

use std::sync::Arc;

use super::entries::Entry;
use crate::layout::{
    DeviceWords, FREE_SITE_LIMIT, FailureWords, FrameWords, Gauge, Header, History, HolderWords, ObjectWords,
    RefusalWords, SITE_LIMIT, SiteWords, Tag, Tally, Word, Words,
};
use crate::{
    Amount, Device, DeviceInfo, Frame, FrameId, Holder, Host, Kind, Language, ModuleId, Role, Site, Snapshot, Tick,
};

/// Leaves room for the sites without frames, which count what is past the limit.
const MOST_SITES: usize = SITE_LIMIT + FREE_SITE_LIMIT + (1 << 14);
const MOST_DEVICES: usize = 1 << 10;

#[derive(Default)]
pub(super) struct Assembly<'a> {
    snapshot: Snapshot,
    texts: Vec<Arc<str>>,
    gauges: Vec<&'a Gauge>,
    tallies: Vec<(&'a Tally, Option<&'a History>)>,
    devices: Vec<(DeviceInfo, &'a DeviceWords)>,
    objects: Vec<&'a ObjectWords>,
    failures: Vec<&'a FailureWords>,
    refusals: Vec<&'a RefusalWords>,
}

impl<'a> Assembly<'a> {
    /// `None` if the entry is damaged.
    pub fn add(&mut self, entry: &Entry<'a>) -> Option<()> {
        match entry.tag {
            Tag::Padding => {}
            Tag::Process => return None,
            Tag::Module => self.snapshot.modules.push(entry.json(0)?),
            Tag::Text => self.texts.push(entry.text(0).into()),
            Tag::Frame => self.snapshot.frames.push(self.frame(FrameWords::view(entry.words)?)?),
            Tag::Site if self.snapshot.sites.len() == MOST_SITES => return None,
            Tag::Site => self.snapshot.sites.push(self.site(entry)?),
            Tag::Gauge => self.gauges.push(Gauge::view(entry.words)?),
            Tag::Tally => {
                let tally = Tally::view(entry.words)?;
                at(&self.snapshot.sites, tally.site.get()).and(at(&self.gauges, tally.gauge.get()))?;
                if !tally.is_possible() {
                    return None;
                }
                self.tallies.push((tally, None));
            }
            Tag::History => {
                let history = History::view(entry.words)?;
                self.tallies.get_mut(history.tally.get() as usize)?.1 = Some(history);
            }
            Tag::Device if self.devices.len() == MOST_DEVICES => return None,
            Tag::Device => self.devices.push((entry.json(DeviceWords::LENGTH)?, DeviceWords::view(entry.words)?)),
            Tag::Object => self.objects.push(ObjectWords::view(entry.words)?),
            Tag::Failure => self.failures.push(FailureWords::view(entry.words)?),
            Tag::Refusal => self.refusals.push(RefusalWords::view(entry.words)?),
            // A later release may add notes without a new format version.
            Tag::Note => self.snapshot.notes.extend(entry.json(0)),
            Tag::Holder => {
                let words = HolderWords::view(entry.words)?;
                let holder = Holder {
                    path: crate::secrets::mask_code(&entry.text(HolderWords::LENGTH)),
                    objects: words.objects.get(),
                };
                let site = self.snapshot.sites.get_mut(words.site.get() as usize)?;
                site.holder = Some(holder).filter(|holder| !holder.path.is_empty());
            }
        }
        Some(())
    }

    pub fn finish(self, header: &Header) -> Snapshot {
        let mut snapshot = self.snapshot;
        snapshot.clock = header.clock.read();
        snapshot.seconds = header.seconds.get().max(snapshot.clock.last_seconds);
        snapshot.host = Host { bytes: header.host_bytes.get(), samples: header.host_samples.read() };

        self.gauges.iter().for_each(|gauge| gauge.close_peak());
        for site in &mut snapshot.sites {
            site.history = vec![Tick::default(); snapshot.clock.tick_starts.len()];
        }
        for (tally, history) in self.tallies {
            tally.remember_peak(self.gauges[tally.gauge.get() as usize]);
            let site = &mut snapshot.sites[tally.site.get() as usize];
            add_tally(site, tally, tally.read_history(history, snapshot.clock.moments));
        }
        snapshot.devices = self.devices.into_iter().map(|(info, words)| device(info, words, &self.gauges)).collect();
        snapshot.devices.sort_by_key(|device| device.info.ordinal);

        let sites = snapshot.sites.len();
        snapshot.objects = self.objects.iter().filter_map(|words| words.read(sites)).collect();
        snapshot.refusals = self.refusals.iter().filter_map(|words| words.read(sites)).collect();
        snapshot.failures = self.failures.iter().filter_map(|words| words.read(sites)).collect();
        snapshot
    }

    fn frame(&self, words: &FrameWords) -> Option<Frame> {
        Some(match Language::from_repr(words.language.get().try_into().ok()?)? {
            Language::Native => {
                let module = match words.owner.get() {
                    Some(id) => at(&self.snapshot.modules, id).map(|_| Some(ModuleId(id as u32)))?,
                    None => None,
                };
                Frame::Native { module, offset: words.position.get() }
            }
            language => Frame::Source {
                language,
                function: at(&self.texts, words.owner.get()?)?.clone(),
                file: at(&self.texts, words.position.get())?.clone(),
                line: words.line.get().map(|line| line as u32),
            },
        })
    }

    fn site(&self, entry: &Entry) -> Option<Site> {
        let words = SiteWords::view(entry.words)?;
        let ids = entry.tail(SiteWords::LENGTH);
        let stack: Vec<_> = ids.as_chunks().0.iter().map(|&id| FrameId(u32::from_le_bytes(id))).collect();
        stack.iter().all(|frame| (frame.0 as usize) < self.snapshot.frames.len()).then_some(())?;
        Some(Site {
            kind: Kind::from_repr(words.kind.get().try_into().ok()?)?,
            role: Role::from_repr(words.role.get().try_into().ok()?)?,
            api: at(&self.texts, words.api.get())?.clone(),
            device: words.device.get().map(|ordinal| ordinal as u32),
            stack,
            cut: words.cut.get() != 0,
            live: Amount::default(),
            reclaimed: Amount::default(),
            total: Amount::default(),
            peak: Amount::default(),
            at_device_peak: Amount::default(),
            history: Vec::new(),
            holder: None,
        })
    }
}

fn at<T>(items: &[T], id: u64) -> Option<&T> {
    items.get(usize::try_from(id).ok()?)
}

fn add_tally(site: &mut Site, tally: &Tally, history: impl Iterator<Item = Tick>) {
    site.live = site.live + tally.live.get();
    site.reclaimed = site.reclaimed + tally.reclaimed.get();
    site.total = site.total + tally.total.get();
    site.peak = site.peak + tally.peak.get();
    site.at_device_peak = site.at_device_peak + tally.at_peak.get();
    for (sum, tick) in site.history.iter_mut().zip(history) {
        sum.floor = sum.floor + tick.floor;
        sum.end_bytes = sum.end_bytes.saturating_add(tick.end_bytes);
        sum.allocations = sum.allocations.saturating_add(tick.allocations);
    }
}

fn device(info: DeviceInfo, words: &DeviceWords, gauges: &[&Gauge]) -> Device {
    let gauges: Vec<_> = gauges.iter().filter(|gauge| gauge.device.get() == Some(info.ordinal.into())).collect();
    let sum = |word: fn(&Gauge) -> &Word| gauges.iter().fold(0_u64, |sum, gauge| sum.saturating_add(word(gauge).get()));
    let main = gauges.first();
    Device {
        info,
        peak_bytes: sum(|gauge| &gauge.peak),
        peak_seconds: main.map_or(0.0, |gauge| gauge.peak_seconds.get()),
        books: words.read_books(sum(|gauge| &gauge.held)),
        unexplained_at_peak: main.and_then(|gauge| gauge.unexplained_at_peak.get()),
        pool_idle_at_peak: main.map_or(0, |gauge| gauge.pool_idle_at_peak.get()),
        samples: words.samples.read(),
    }
}
