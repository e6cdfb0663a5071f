//! Turns entries into a snapshot, checking every reference between them.

use std::collections::HashMap;
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::entries::{Entry, Flaw};
use super::lenient::Lenient;
use crate::layout::{
    CollectionWords, DeviceWords, Event, FREE_SITE_LIMIT, FailureWords, FrameWords, Gauge, Header, Highs, History,
    HolderWords, Journal, LabelWords, ObjectWords, RefusalWords, SITE_LIMIT, SiteWords, Tag, Tally, UseWords, Word,
};
use crate::{
    Amount, Collected, Device, DeviceInfo, Frame, FrameId, Holder, Host, Kind, Labels, Language, ModuleId, Role,
    Sighting, Site, Snapshot, Tick,
};

/// Leaves room for the sites without frames, which count what is past the limit.
const MOST_SITES: usize = SITE_LIMIT + FREE_SITE_LIMIT + (1 << 14);
const MOST_DEVICES: usize = 1 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Histories {
    Read,
    LeftOut,
}

pub(super) struct Assembly<'a> {
    lenient: &'a Lenient,
    has_process: bool,
    snapshot: Snapshot,
    texts: Vec<Arc<str>>,
    gauges: Vec<&'a Gauge>,
    tallies: Vec<(&'a Tally, Option<&'a History>)>,
    /// With their sites.
    uses: Vec<(usize, &'a UseWords)>,
    journal: Option<&'a Journal>,
    /// No writer was at work while the record was read.
    is_at_rest: bool,
    devices: Vec<(DeviceInfo, &'a DeviceWords)>,
    objects: Vec<&'a ObjectWords>,
    failures: Vec<&'a FailureWords>,
    refusals: Vec<&'a RefusalWords>,
}

impl<'a> Assembly<'a> {
    pub fn new(lenient: &'a Lenient, is_at_rest: bool) -> Self {
        let (snapshot, texts, gauges, tallies, journal, devices, objects, failures, refusals) = Default::default();
        Self {
            lenient,
            has_process: false,
            snapshot,
            texts,
            gauges,
            tallies,
            uses: Vec::new(),
            journal,
            is_at_rest,
            devices,
            objects,
            failures,
            refusals,
        }
    }

    /// `None` if the entry is damaged.
    pub fn add(&mut self, entry: &Entry<'a>) -> Option<()> {
        let lenient = self.lenient;
        let Some(tag) = Tag::from_repr(entry.head.tag) else {
            lenient.skip_entry();
            return Some(());
        };
        match tag {
            Tag::Padding => {}
            Tag::Process if self.has_process => return None,
            Tag::Process => (self.has_process, self.snapshot.process) = (true, lenient.json(entry)?),
            Tag::Module => self.snapshot.modules.push(lenient.json(entry)?),
            Tag::Text => self.texts.push(entry.text().into()),
            Tag::Frame => self.snapshot.frames.push(self.frame(lenient.fields(entry)?)?),
            Tag::Site if self.snapshot.sites.len() == MOST_SITES => return None,
            Tag::Site => self.snapshot.sites.push(self.site(entry)?),
            Tag::Gauge => self.gauges.push(lenient.fields(entry)?),
            Tag::Tally => self.add_tally(lenient.fields(entry)?)?,
            Tag::History => {
                let history: &History = lenient.fields(entry)?;
                self.tallies.get_mut(history.tally.get() as usize)?.1 = Some(history);
            }
            Tag::Journal => self.journal = Some(lenient.fields(entry)?),
            Tag::Highs => {
                let highs: &Highs = lenient.fields(entry)?;
                let site = at(&self.tallies, highs.tally.get())?.0.site.get();
                // Where a site has several tallies, the one with the most speaks for it.
                let (known, highs) = (&mut self.snapshot.sites[site as usize].highs, highs.read());
                if highs.last().map(|high| high.live.count) > known.last().map(|high| high.live.count) {
                    *known = highs;
                }
            }
            // A sample cannot show that something was never used.
            Tag::Revisits => {}
            Tag::Uses => {
                let uses: &UseWords = lenient.fields(entry)?;
                self.uses.push((at(&self.tallies, uses.tally.get())?.0.site.get() as usize, uses));
            }
            Tag::Collections => self.snapshot.collections = lenient.fields::<CollectionWords>(entry)?.read(),
            Tag::Device if self.devices.len() == MOST_DEVICES => return None,
            Tag::Device => self.devices.push((lenient.json(entry)?, lenient.fields(entry)?)),
            Tag::Object => self.objects.push(lenient.fields(entry)?),
            Tag::Failure => self.failures.push(lenient.fields(entry)?),
            Tag::Refusal => self.refusals.push(lenient.fields(entry)?),
            Tag::Note => match lenient.json(entry) {
                Some(note) => self.snapshot.notes.push(note),
                // A later release's note is still JSON.
                None => serde_json::from_slice::<IgnoredAny>(&entry.tail()).ok().map(|_| lenient.skip_entry())?,
            },
            Tag::HolderText => self.set_holder(lenient.fields(entry)?, Holder::from_sentence(&entry.text()))?,
            Tag::Holder => self.set_holder(lenient.fields(entry)?, lenient.json(entry)?)?,
            Tag::Label => self.add_label(lenient.fields(entry)?)?,
            Tag::Survey => {
                let (failed, held): (u32, Vec<(u32, u64)>) = lenient.json(entry)?;
                held.iter().try_for_each(|&(site, _)| at(&self.snapshot.sites, site.into()).map(drop))?;
                self.snapshot.surveys.insert(
                    crate::SiteId(failed),
                    held.into_iter().map(|(site, bytes)| (crate::SiteId(site), bytes)).collect(),
                );
            }
            Tag::Names => self.snapshot.names.extend(lenient.json(entry)?),
        }
        Some(())
    }

    fn add_tally(&mut self, tally: &'a Tally) -> Option<()> {
        at(&self.snapshot.sites, tally.site.get())?;
        at(&self.gauges, tally.gauge.get())?;
        tally.is_possible().then(|| self.tallies.push((tally, None)))
    }

    fn set_holder(&mut self, words: &HolderWords, holder: Holder) -> Option<()> {
        let site = self.snapshot.sites.get_mut(words.site.get() as usize)?;
        site.holder = (holder != Holder::default()).then_some(Sighting { holder, objects: words.objects.get() });
        Some(())
    }

    fn add_label(&mut self, words: &LabelWords) -> Option<()> {
        let (key, value) = (at(&self.texts, words.key.get())?, at(&self.texts, words.value.get())?);
        self.snapshot.sites.get_mut(words.site.get() as usize)?.labels.insert(key.clone(), value.clone());
        Some(())
    }

    /// Drops a journal that no writer can have left.
    pub fn check_journal(&mut self) -> Result<(), Flaw> {
        let Some(journal) = self.journal else { return Ok(()) };
        if !journal.is_possible() {
            self.journal = None;
            return Err(Flaw::Journal);
        }
        let has_tally = |(_, event): (u64, Event)| at(&self.tallies, event.tally.into()).is_some();
        let tallies = self.tallies.iter().map(|(tally, _)| *tally);
        if self.is_at_rest && !(journal.is_consistent(tallies) && journal.pending().all(has_tally)) {
            return Err(Flaw::Journal);
        }
        Ok(())
    }

    /// Posts the events that the writer had yet to. Returns the histories that this took, of tallies that had none.
    fn post_journal(&self, journal: &Journal, moments: u64) -> HashMap<usize, History> {
        let tally_of = |event: Event| Some((event, *at(&self.tallies, event.tally.into())?));
        let half_posted = journal.half_posted().filter(|_| self.is_at_rest).and_then(tally_of);
        let pending = journal.pending().filter_map(|(_, event)| tally_of(event));
        let pending: Vec<_> = half_posted.into_iter().chain(pending).collect();
        let mut new_histories = HashMap::new();
        if pending.iter().any(|(_, (tally, _))| journal.is_behind(tally)) {
            return new_histories;
        }
        if let Some((_, (tally, _))) = half_posted {
            journal.undo_posting(tally, self.gauges[tally.gauge.get() as usize]);
        }
        for (event, (tally, history)) in pending {
            let history =
                history.unwrap_or_else(|| new_histories.entry(event.tally as usize).or_insert_with(History::blank));
            // A running writer can be ahead of the clock that was copied a little earlier.
            tally.observe(event.moment.min(moments), Some(history));
            event.post_to(tally, self.gauges[tally.gauge.get() as usize]);
        }
        new_histories
    }

    pub fn finish(self, header: &Header, histories: Histories) -> Snapshot {
        let new_histories =
            self.journal.map(|journal| self.post_journal(journal, header.clock.moments())).unwrap_or_default();
        let mut snapshot = self.snapshot;
        snapshot.clock = header.clock.read();
        snapshot.seconds = header.seconds.get().max(snapshot.clock.last_seconds);
        snapshot.host = Host { bytes: header.host_bytes.get(), samples: header.host_samples.read() };

        let has_history = |site: &Site| histories == Histories::Read && site.kind != Kind::Free;
        self.gauges.iter().for_each(|gauge| gauge.close_peak());
        for (id, (tally, history)) in self.tallies.into_iter().enumerate() {
            let history = history.or_else(|| new_histories.get(&id));
            tally.remember_peak(self.gauges[tally.gauge.get() as usize]);
            let site = &mut snapshot.sites[tally.site.get() as usize];
            let history = has_history(site).then(|| tally.read_history(history, snapshot.clock.moments));
            count(site, tally, history.unwrap_or_default());
        }
        for site in snapshot.sites.iter_mut().filter(|site| has_history(site)) {
            site.history.resize(snapshot.clock.tick_starts.len(), Tick::default());
        }
        for (site, uses) in self.uses.into_iter().filter(|_| histories == Histories::Read) {
            snapshot.sites[site].uses = uses.read(snapshot.clock.moments);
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
        let Some(language) = words.language.get().try_into().ok().and_then(Language::from_repr) else {
            self.lenient.skip_entry();
            return Some(Frame::Native { module: None, offset: 0 });
        };
        Some(match language {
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

    fn site(&self, entry: &Entry<'a>) -> Option<Site> {
        let (words, stack): (&SiteWords, Vec<_>) =
            (self.lenient.fields(entry)?, entry.numbers().map(FrameId).collect());
        stack.iter().all(|frame| (frame.0 as usize) < self.snapshot.frames.len()).then_some(())?;
        let kind = words.kind.get().try_into().ok().and_then(Kind::from_repr);
        let role = words.role.get().try_into().ok().and_then(Role::from_repr);
        // It keeps its place, since other entries name sites by position.
        let (kind, role) = kind.zip(role).unwrap_or_else(|| {
            self.lenient.skip_site();
            (Kind::Unknown, Role::Library)
        });
        Some(Site {
            kind,
            role,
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
            last_made: None,
            highs: Vec::new(),
            uses: Vec::new(),
            collected: Collected::default(),
            holder: None,
            labels: Labels::new(),
        })
    }
}

fn at<T>(items: &[T], id: u64) -> Option<&T> {
    items.get(usize::try_from(id).ok()?)
}

fn count(site: &mut Site, tally: &Tally, history: Vec<Tick>) {
    site.live = site.live + tally.live.get();
    site.reclaimed = site.reclaimed + tally.reclaimed.get();
    site.total = site.total + tally.total.get();
    site.peak = site.peak + tally.peak.get();
    site.at_device_peak = site.at_device_peak + tally.at_peak.get();
    site.last_made = site.last_made.max(Some(tally.last_made.get()).filter(|&moments| moments != 0));
    let count = tally.collected.get();
    site.collected.absorb(Collected { count, first_moment: (count != 0).then(|| tally.first_collected.get()) });
    site.history.iter_mut().zip(&history).for_each(|(sum, tick)| sum.absorb(tick));
    if site.history.is_empty() {
        site.history = history;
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
        held_peak_bytes: sum(|gauge| &gauge.held_peak),
        sampled_held_peak_bytes: words.most_held.get(),
        books: words.read_books(sum(|gauge| &gauge.held)),
        unexplained_at_peak: main.and_then(|gauge| gauge.unexplained_at_peak.get()),
        pool_idle_at_peak: main.map_or(0, |gauge| gauge.pool_idle_at_peak.get()),
        samples: words.samples.read(),
    }
}
