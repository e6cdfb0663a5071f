//! What `top` knows between two drawings: the latest report, the rates, the order and the choice.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use culeak_record::{Kind, State};
use culeak_report::{ProcessReport, Site};

const RATE_WINDOW: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Verdict,
    Live,
    Rate,
    Count,
    Peak,
}

impl Order {
    const KEYS: [(char, Self); 5] =
        [('v', Self::Verdict), ('l', Self::Live), ('r', Self::Rate), ('c', Self::Count), ('p', Self::Peak)];

    pub fn from_key(letter: char) -> Option<Self> {
        Self::KEYS.iter().find(|(key, _)| *key == letter).map(|(_, order)| *order)
    }

    pub fn next(self) -> Self {
        Self::KEYS[(self as usize + 1) % Self::KEYS.len()].1
    }
}

pub struct View {
    pub report: ProcessReport,
    /// Why the latest reading failed. The one before it is still shown.
    pub trouble: Option<String>,
    pub order: Order,
    /// Indexes into the report's sites.
    pub rows: Vec<usize>,
    pub selected: usize,
    /// How far the selected site's stack is scrolled, if it is open.
    pub stack_offset: Option<usize>,
    /// The live bytes by site id at the recent readings, oldest first.
    readings: VecDeque<(Instant, HashMap<u32, u64>)>,
}

impl View {
    pub fn new(report: ProcessReport) -> Self {
        let (trouble, rows, selected, stack_offset, readings) = Default::default();
        let mut view = Self { report, trouble, order: Order::Verdict, rows, selected, stack_offset, readings };
        view.note_reading();
        view.sort(Order::Verdict);
        view
    }

    pub fn update(&mut self, reading: anyhow::Result<ProcessReport>) {
        self.trouble = reading.as_ref().err().map(|error| format!("{error:#}"));
        let Ok(report) = reading else { return };
        // The choice follows its site, unless it is merely the top row.
        let chosen = self.site().map(|site| site.id).filter(|_| self.selected > 0 || self.stack_offset.is_some());
        let is_same_process = report.record == self.report.record;
        if !is_same_process {
            self.readings.clear();
            self.stack_offset = None;
        }
        self.report = report;
        self.note_reading();
        self.sort(self.order);
        let is_chosen = |&row: &usize| is_same_process && Some(self.report.sites[row].id) == chosen;
        self.selected = self.rows.iter().position(is_chosen).unwrap_or(0);
    }

    pub fn sort(&mut self, order: Order) {
        let sites = &self.report.sites;
        let is_listed = |site: &Site| !site.is_visible_segment() && (!site.kind.is_call() || site.kind == Kind::Cost);
        let mut rows: Vec<usize> = (0..sites.len()).filter(|&row| is_listed(&sites[row])).collect();
        rows.sort_by_cached_key(|&row| {
            let site = &sites[row];
            let figure = match order {
                Order::Verdict => -(site.verdict as i128),
                Order::Live => 0,
                Order::Rate => self.rate(site).unwrap_or(0.0) as i128,
                Order::Count => site.live.count.into(),
                Order::Peak => site.peak.bytes.into(),
            };
            Reverse((figure, site.live.bytes, site.peak.bytes))
        });
        (self.rows, self.order, self.selected) = (rows, order, 0);
    }

    /// Moves through the open stack, or else through the sites.
    pub fn step(&mut self, by: isize) {
        let frames = self.site().map_or(0, |site| site.stack.len());
        let (position, count) = match &mut self.stack_offset {
            Some(offset) => (offset, frames),
            None => (&mut self.selected, self.rows.len()),
        };
        *position = position.saturating_add_signed(by).min(count.saturating_sub(1));
    }

    pub fn site(&self) -> Option<&Site> {
        self.rows.get(self.selected).map(|&row| &self.report.sites[row])
    }

    /// Bytes per second. Unknown until the second reading, and for a process that has ended.
    pub fn rate(&self, site: &Site) -> Option<f64> {
        let ((since, earlier), (now, _)) = (self.readings.front()?, self.readings.back()?);
        let gain = site.live.bytes as f64 - earlier.get(&site.id).copied().unwrap_or(0) as f64;
        let may_run = matches!(self.report.state, State::Running | State::Unknown);
        (may_run && now > since).then(|| gain / (*now - *since).as_secs_f64())
    }

    /// The live bytes at the end of each tick.
    pub fn history(&self, site: &Site) -> Vec<u64> {
        let mut levels = vec![0; self.report.tick_ends.len()];
        for (tick, bytes) in site.history.points() {
            levels.iter_mut().skip(tick).for_each(|level| *level = bytes);
        }
        levels
    }

    fn note_reading(&mut self) {
        let live = self.report.sites.iter().map(|site| (site.id, site.live.bytes)).collect();
        self.readings.push_back((Instant::now(), live));
        while self.readings.len() > 2 && self.readings[0].0.elapsed() > RATE_WINDOW {
            self.readings.pop_front();
        }
    }
}
