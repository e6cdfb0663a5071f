//! What the formats print.

mod neighbours;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use culeak_record::{Books, DeviceInfo, Note, Process, Sample, State};

use crate::tally::group_by;
use crate::{Finding, Location, Site, Suppression, inert, source};

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub processes: Vec<ProcessReport>,
    /// Those of the processes, merged, and those that belong to no process. The gravest first.
    pub findings: Vec<RunFinding>,
    pub launch: Option<Launch>,
    /// The records that should be among `processes`, and are missing or cannot be read.
    pub lost_records: usize,
    /// A process of the run did something, or may have, that none of the records holds.
    pub has_unrecorded_processes: bool,
}

/// The command that `culeak run` started, which need not have used CUDA itself.
#[derive(Clone, Debug)]
pub struct Launch {
    pub process: Process,
    pub state: State,
    pub seconds: f64,
}

#[derive(Clone, Debug)]
pub struct RunFinding {
    /// As it is in the first of `processes`, whose sites it names.
    pub finding: Finding,
    /// Indexes into [`Report::processes`], starting with the one in which it matters most.
    pub processes: Vec<usize>,
}

/// One process, with the filters applied.
#[derive(Clone, Debug)]
pub struct ProcessReport {
    pub process: Process,
    pub state: State,
    pub seconds: f64,
    pub host_bytes: Option<u64>,
    pub record: Option<PathBuf>,
    pub devices: Vec<DeviceReport>,
    /// Ordered by id.
    pub sites: Vec<Site>,
    pub locations: Vec<Arc<Location>>,
    /// The source text that the record holds, by file and line.
    pub(crate) sources: BTreeMap<String, BTreeMap<u32, String>>,
    /// When each tick of the sites' histories ended.
    pub tick_ends: Vec<f64>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// Those that hold only beside another process. A [`Report`] that has it moves them to `findings`.
    pub(crate) conditional_findings: Vec<Finding>,
    /// Earliest first.
    pub failures: Vec<Failure>,
    pub notes: Vec<Note>,
    pub hidden: Hidden,
    /// Those whose patterns match no frame of this process.
    pub unmatched_suppressions: Vec<Arc<Suppression>>,
}

#[derive(Clone, Debug)]
pub struct DeviceReport {
    pub info: DeviceInfo,
    pub books: Books,
    pub peak_bytes: u64,
    pub peak_seconds: f64,
    /// The most that the process held, idle pools included.
    pub held_peak_bytes: Option<u64>,
    /// What the device held at its peak beside the sites that are shown, each part with its name.
    pub rest_at_peak: Vec<(String, u64)>,
    /// The driver's figure for the process over time.
    pub samples: Vec<Sample>,
}

/// The calls at one site that failed for lack of memory.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub site: u32,
    pub count: u64,
    pub first_seconds: f64,
    pub last_seconds: f64,
    pub requested_bytes: Option<u64>,
}

/// What the filters and suppressions hid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden {
    pub sites: u64,
    pub live_bytes: u64,
    pub findings: u64,
}

impl Report {
    pub fn new(mut processes: Vec<ProcessReport>) -> Self {
        for index in 0..processes.len() {
            let conditional = std::mem::take(&mut processes[index].conditional_findings);
            let confirmed =
                conditional.into_iter().filter_map(|one| neighbours::confirm(one, &processes[index], &processes));
            let confirmed: Vec<Finding> = confirmed.collect();
            processes[index].findings.extend(confirmed);
            processes[index].findings.sort_by_key(order);
        }
        let mut all = Vec::new();
        for (index, process) in processes.iter().enumerate() {
            // Findings of one process are never merged with each other, but the second with the others' second.
            for alike in group_by(&process.findings, |finding| (finding.rule, &finding.subject)) {
                all.extend(alike.into_iter().enumerate().map(|(rank, finding)| (index, rank, finding)));
            }
        }
        all.sort_by_key(|(.., finding)| order(finding));
        let merged =
            group_by(all, |&(_, rank, finding)| (finding.rule, &finding.subject, rank)).into_iter().map(|same| {
                RunFinding { finding: same[0].2.clone(), processes: same.iter().map(|(index, ..)| *index).collect() }
            });
        Self { findings: merged.collect(), processes, ..Self::default() }
    }

    /// Adds a finding about the run as a whole. It may name the sites of the first of `processes`.
    pub fn add(&mut self, finding: Finding, processes: Vec<usize>) {
        self.findings.push(RunFinding { finding, processes });
        self.findings.sort_by_key(|merged| order(&merged.finding));
    }

    /// The suppressions that match nothing in any process, most often because an edit has moved their line.
    pub fn unmatched_suppressions(&self) -> Vec<&Suppression> {
        let Some((first, others)) = self.processes.split_first() else { return Vec::new() };
        let mut unmatched: Vec<&Suppression> = first.unmatched_suppressions.iter().map(Arc::as_ref).collect();
        for process in others {
            let lines: HashSet<usize> = process.unmatched_suppressions.iter().map(|one| one.line).collect();
            unmatched.retain(|one| lines.contains(&one.line));
        }
        unmatched
    }
}

fn order(finding: &Finding) -> impl Ord + use<> {
    (finding.severity, finding.rule, Reverse(finding.weight))
}

impl ProcessReport {
    pub fn site(&self, id: u32) -> Option<&Site> {
        self.sites.binary_search_by_key(&id, |site| site.id).ok().map(|index| &self.sites[index])
    }

    /// Growing sites first, then those that are still live, each by size.
    pub fn ranked_sites(&self) -> Vec<&Site> {
        let mut sites: Vec<&Site> = self.sites.iter().collect();
        sites
            .sort_by_key(|site| (site.verdict, site.is_visible_segment(), Reverse((site.peak.bytes, site.peak.count))));
        sites
    }

    /// Innermost first.
    pub fn stack<'a>(&'a self, site: &'a Site) -> impl Iterator<Item = &'a Location> + Clone {
        site.stack.iter().map(|&index| &*self.locations[index as usize])
    }

    pub fn place(&self, site: &Site) -> Option<&Location> {
        site.place_location().map(|index| &*self.locations[index])
    }

    /// Such as `train.py:15`.
    pub fn place_name(&self, site: &Site) -> String {
        self.place(site).unwrap_or(&Location::UNKNOWN).brief()
    }

    pub fn keeping_line(&self, finding: &Finding) -> Option<&Location> {
        self.locations.get(finding.kept_at? as usize).map(Arc::as_ref)
    }

    /// The lines to quote for a finding, each with a heading. The line that keeps comes first, unless it is also the place.
    pub fn lines_of(&self, finding: &Finding) -> Vec<(&Location, String)> {
        let place = finding.sites.first().and_then(|&id| self.place(self.site(id)?));
        let kept_at = self.keeping_line(finding).filter(|at| place.is_none_or(|place| place.brief() != at.brief()));
        let remarks = if kept_at.is_some() { [", where they are kept", ", where they are made"] } else { [""; 2] };
        let heading = |(line, remark): (Option<&'_ Location>, &str)| {
            line.map(|line| inert(&line.describe(&self.process.directory)) + remark)
        };
        let headings = [kept_at, place].into_iter().zip(remarks).filter_map(heading);
        kept_at.into_iter().chain(place).zip(headings).collect()
    }

    /// From the record or else from the file, if that is still the one that ran.
    pub fn source_line(&self, location: &Location) -> Option<String> {
        let recorded = self.sources.get(location.file()).and_then(|lines| lines.get(&location.line?));
        recorded.map(|text| inert(text)).or_else(|| source::line(location, &self.process))
    }

    /// When it ended or made its last call, in nanoseconds since 1970.
    pub fn ended_at(&self) -> u64 {
        self.process.started_at.saturating_add((self.seconds * 1e9) as u64)
    }
}

impl DeviceReport {
    /// By how much the driver's figure falls short of the books.
    pub fn shortfall_bytes(&self) -> Option<u64> {
        self.books.driver_bytes.map(|driver| self.books.tracked_bytes.saturating_sub(driver))
    }

    pub fn unexplained_bytes(&self) -> Option<u64> {
        self.books.driver_bytes.map(|driver| driver.saturating_sub(self.books.tracked_bytes))
    }
}
