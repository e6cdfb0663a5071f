//! Builds snapshots for tests, by playing allocations and frees as the library would record them.

use std::sync::Arc;

use culeak_record::{
    Amount, Clock, Device, Failure, Frame, FrameId, Kind, Language, Object, Role, Site, SiteId, Snapshot, State, Tick,
};

use crate::{Format, Presentation, ProcessReport, Report, Reporter, Rule, Settings, Suppressions};

pub const MIB: u64 = 1 << 20;
const SECONDS_PER_MOMENT: f64 = 0.01;

#[derive(Clone)]
pub struct Program {
    pub snapshot: Snapshot,
    /// Negative bytes are a free.
    events: Vec<(SiteId, i64)>,
    /// Seconds between the last allocation and the end.
    pub tail_seconds: f64,
    pub is_format_1: bool,
}

impl Program {
    pub fn new() -> Self {
        let mut snapshot =
            Snapshot { state: State::Exited(0), devices: vec![Device::default()], ..Snapshot::default() };
        snapshot.process.command = vec!["/bin/app".into()];
        snapshot.process.directory = "/project".into();
        Self { snapshot, events: Vec::new(), tail_seconds: 0.0, is_format_1: false }
    }

    /// Frames are `function file:line`, innermost first. Those of a `.py` file are Python's.
    pub fn site_at(&mut self, kind: Kind, api: &str, frames: &[&str]) -> SiteId {
        let stack = frames.iter().map(|frame| self.frame(frame)).collect();
        let none = Amount::default();
        self.snapshot.sites.push(Site {
            kind,
            role: Role::Program,
            api: api.into(),
            device: Some(0),
            stack,
            cut: false,
            live: none,
            reclaimed: none,
            total: none,
            peak: none,
            at_device_peak: none,
            history: Vec::new(),
            last_made: None,
            highs: Vec::new(),
            uses: Vec::new(),
            collected: Default::default(),
            holder: None,
            labels: Default::default(),
        });
        SiteId(self.snapshot.sites.len() as u32 - 1)
    }

    /// A native site at a line of its own: site 0 is at `app.cu:1`.
    pub fn site(&mut self, kind: Kind) -> SiteId {
        self.site_at(kind, "cudaMalloc", &[&format!("main /project/app.cu:{}", self.snapshot.sites.len() + 1)])
    }

    fn frame(&mut self, text: &str) -> FrameId {
        let (function, (file, line)) =
            text.split_once(' ').map(|(name, at)| (name, at.rsplit_once(':').unwrap())).unwrap();
        let language = if file.ends_with(".py") { Language::Python } else { Language::Native };
        let (function, file): (Arc<str>, Arc<str>) = (function.into(), file.into());
        self.snapshot.frames.push(Frame::Source { language, function, file, line: line.parse().ok() });
        FrameId(self.snapshot.frames.len() as u32 - 1)
    }

    pub fn make(&mut self, site: SiteId, bytes: u64) {
        self.events.push((site, bytes as i64));
    }

    pub fn free(&mut self, site: SiteId, bytes: u64) {
        self.events.push((site, -(bytes as i64)));
    }

    pub fn churn(&mut self, site: SiteId, times: u64) {
        for _ in 0..times {
            self.make(site, MIB);
            self.free(site, MIB);
        }
    }

    pub fn edit(&mut self, site: SiteId) -> &mut Site {
        &mut self.snapshot.sites[site.0 as usize]
    }

    pub fn fail(&mut self, site: SiteId, requested: u64) -> &mut Failure {
        self.snapshot.failures.push(Failure {
            site,
            failures: 1,
            first_seconds: 1.0,
            last_seconds: 1.0,
            requested_bytes: Some(requested),
            recovered: false,
            free_bytes: None,
            own_bytes: None,
            other_process_bytes: None,
            idle_bytes: None,
            limit_bytes: None,
            held_finalizers: false,
            largest_sites: Vec::new(),
            pins: Vec::new(),
        });
        self.snapshot.failures.last_mut().unwrap()
    }

    /// A live plan or context that was never used.
    pub fn object(&mut self, site: SiteId, bytes: u64) -> &mut Object {
        self.make(site, bytes);
        let (used_seconds, used_moment, shape) = (None, None, None);
        let object =
            Object { site, bytes, uses: 0, made_seconds: 0.0, used_seconds, made_moment: 0, used_moment, shape };
        self.snapshot.objects.push(object);
        self.snapshot.objects.last_mut().unwrap()
    }

    pub fn finish(&self) -> Snapshot {
        let mut snapshot = self.snapshot.clone();
        let moments = self.events.iter().filter(|(_, bytes)| *bytes >= 0).count() as u64;
        let moments_per_tick = moments.div_ceil(64).next_power_of_two();
        let last_seconds = moments as f64 * SECONDS_PER_MOMENT;
        let tick_starts =
            (0..moments).step_by(moments_per_tick as usize).map(|moment| moment as f64 * SECONDS_PER_MOMENT);
        snapshot.clock = Clock { moments, moments_per_tick, tick_starts: tick_starts.collect(), last_seconds };
        snapshot.seconds = last_seconds + self.tail_seconds;
        let (sites, mut moment) = (&mut snapshot.sites, 0_u64);
        for &(SiteId(id), bytes) in &self.events {
            let (id, amount) = (id as usize, Amount::one(bytes.unsigned_abs()));
            if bytes < 0 {
                sites[id].live = sites[id].live - amount;
                continue;
            }
            for (index, site) in sites.iter_mut().enumerate() {
                site.history.extend(
                    moment.is_multiple_of(moments_per_tick).then_some(Tick { floor: site.live, ..Tick::default() }),
                );
                let tick = site.history.last_mut().unwrap();
                tick.floor = tick.floor.least(site.live);
                if index == id {
                    (site.live, site.total) = (site.live + amount, site.total + amount);
                    site.peak = site.peak.most(site.live);
                    tick.allocations += 1;
                    site.last_made = Some(moment + 1).filter(|_| !self.is_format_1);
                }
                tick.end_bytes = site.live.bytes;
            }
            let in_use = sites.iter().filter(|site| site.role != Role::Segment).map(|site| site.live.bytes).sum();
            if in_use > snapshot.devices[0].peak_bytes {
                snapshot.devices[0].peak_bytes = in_use;
                sites.iter_mut().for_each(|site| site.at_device_peak = site.live);
            }
            moment += 1;
        }
        snapshot
    }

    pub fn report(&self) -> ProcessReport {
        self.report_with(&[], "")
    }

    pub fn report_with(&self, vars: &[(&str, &str)], suppressions: &str) -> ProcessReport {
        Reporter::new(&settings(vars), &Suppressions::parse("test", suppressions).0).report(self.finish(), None)
    }

    pub fn rules(&self) -> Vec<Rule> {
        self.report().findings.iter().map(|finding| finding.rule).collect()
    }
}

pub fn settings(vars: &[(&str, &str)]) -> Settings {
    let (settings, complaints) = Settings::from_vars(vars.iter().map(|(name, value)| (name.into(), value.into())));
    assert_eq!(complaints, []);
    settings
}

pub fn render(format: Format, processes: Vec<ProcessReport>, vars: &[(&str, &str)]) -> String {
    let mut out = Vec::new();
    format.write(&Report::new(processes), &Presentation::new(&settings(vars), false), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}
