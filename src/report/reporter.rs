//! From a snapshot to a process's report.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use culeak_record::{Device, FrameId, Kind, Names, Note, Pointer, SiteId, Snapshot};

use crate::analysis::{Analysis, KnownFacts, Usage, location_of};
use crate::filter::Filter;
use crate::settings::Frames;
use crate::symbols::{Detail, Symbolizer};
use crate::words::{inert, sum};
use crate::{
    DeviceReport, Failure, Finding, Hidden, ProcessReport, Reason, Rule, Settings, Site, Suppressions, findings, pools,
    source,
};

/// Use one for all the records of a run: they share what it has learnt of their symbols.
pub struct Reporter<'a> {
    settings: &'a Settings,
    suppressions: &'a Suppressions,
    usage: Usage,
    symbolizer: Symbolizer,
    facts: KnownFacts,
    without: Option<Reason>,
}

impl<'a> Reporter<'a> {
    pub fn new(settings: &'a Settings, suppressions: &'a Suppressions) -> Self {
        Self::only_for(Usage::Any, settings, suppressions)
    }

    pub fn only_for(usage: Usage, settings: &'a Settings, suppressions: &'a Suppressions) -> Self {
        let has_patterns = !(settings.include.is_empty() && settings.exclude.is_empty() && suppressions.0.is_empty());
        let is_folded = usage == Usage::Text && !has_patterns && settings.frames != Frames::All;
        let symbolizer = Symbolizer::new(if is_folded { Detail::Folded } else { Detail::Full });
        Self { settings, suppressions, usage, symbolizer, facts: KnownFacts::default(), without: None }
    }

    /// For showing which programs need an acquittal.
    pub fn without(self, acquittal: Option<Reason>) -> Self {
        Self { without: acquittal, ..self }
    }

    /// What this machine's files say of the record's frames, less what the record has already.
    pub fn names_for(&mut self, snapshot: &Snapshot) -> Names {
        let symbolized = self.symbolizer.symbolize(snapshot);
        let mut names = self.symbolizer.names_for(snapshot, &symbolized);
        let sightings = snapshot.sites.iter().filter_map(|site| site.holder.as_ref());
        let keeping: Vec<_> = sightings.flat_map(|sighting| &sighting.holder.statements).map(location_of).collect();
        let on_stacks = symbolized.expand(&shown_frames(snapshot));
        let on_stacks = on_stacks.iter().map(|&index| &*symbolized.locations[index as usize]);
        names.sources = source::for_record(on_stacks.chain(&keeping), snapshot);
        names
    }

    pub fn report(&mut self, mut snapshot: Snapshot, record: Option<&Path>) -> ProcessReport {
        let mut symbolized = self.symbolizer.symbolize(&snapshot);
        let paths = std::mem::take(&mut symbolized.missing_binaries);
        snapshot.notes.extend((!paths.is_empty()).then_some(Note::MissingBinaries { paths }));
        let analysis = Analysis::new(snapshot, symbolized, &mut self.facts, self.settings, self.usage, self.without);
        let filter = Filter::new(&analysis, self.settings, self.suppressions);
        let unmatched_suppressions = self.suppressions.unmatched_by(&analysis.locations);
        ProcessReport { unmatched_suppressions, ..report(analysis, &filter, record) }
    }
}

/// The stack of a free is in no report, unless the driver refused that free or a later one of the same pointer.
fn shown_frames(snapshot: &Snapshot) -> Vec<FrameId> {
    let mut frees = HashSet::new();
    for refusal in &snapshot.refusals {
        frees.insert(refusal.site);
        if let Pointer::Freed { freed, .. } = refusal.pointer {
            frees.extend(freed);
        }
    }
    let mut is_shown = vec![false; snapshot.frames.len()];
    for (id, site) in (0..).zip(&snapshot.sites) {
        if site.kind != Kind::Free || frees.contains(&SiteId(id)) {
            site.stack.iter().for_each(|frame| is_shown[frame.0 as usize] = true);
        }
    }
    (0..).zip(is_shown).filter(|&(_, is_shown)| is_shown).map(|(id, _)| FrameId(id)).collect()
}

pub(crate) fn report(analysis: Analysis, filter: &Filter, record: Option<&Path>) -> ProcessReport {
    let find =
        |filter| findings::find_all(&analysis, filter).into_iter().partition(|finding| finding.condition.is_none());
    let (findings, conditional_findings): (Vec<_>, Vec<_>) = find(filter);
    let unfiltered = Filter::default();
    let all_findings = if *filter == unfiltered { findings.len() } else { find(&unfiltered).0.len() };
    let hidden_sites = analysis.sites.iter().filter(|site| !filter.shows(site) && site.kind != Kind::Free);
    let holding = hidden_sites.clone().filter(|site| !site.is_visible_segment() && site.kind != Kind::Logging);
    let hidden = Hidden {
        sites: hidden_sites.count() as u64,
        live_bytes: sum(holding.map(|site| site.live.bytes)),
        findings: all_findings.saturating_sub(findings.len()) as u64,
    };
    let failures = failures(&analysis, &findings);
    let Analysis { snapshot, mut sites, locations, .. } = analysis;
    let devices = snapshot.devices.into_iter().filter(|device| filter.shows_device(Some(device.info.ordinal)));
    let devices = devices.map(|device| device_report(device, &sites, filter)).collect();
    let named: HashSet<u32> = findings.iter().flat_map(|finding| finding.sites.iter().copied()).collect();
    sites.retain(|site| {
        // Some sites exist only to lend their stacks to others.
        let is_only_a_stack = site.kind == Kind::Free || site.total.count == 0 && site.labels.contains_key("continued");
        filter.shows(site) && site.kind != Kind::Unknown && (!is_only_a_stack || named.contains(&site.id))
    });
    sites.shrink_to_fit();
    ProcessReport {
        process: snapshot.process,
        state: snapshot.state,
        seconds: snapshot.seconds,
        host_bytes: snapshot.host.bytes,
        record: record.map(Path::to_owned),
        devices,
        sites,
        locations,
        sources: snapshot.names.sources,
        tick_ends: snapshot.clock.tick_starts.iter().skip(1).copied().chain([snapshot.clock.last_seconds]).collect(),
        findings,
        conditional_findings,
        failures,
        notes: snapshot.notes,
        hidden,
        unmatched_suppressions: Vec::new(),
    }
}

/// Those that a finding stands for, so that what hides the finding hides them too.
fn failures(analysis: &Analysis, findings: &[Finding]) -> Vec<Failure> {
    let reported = findings.iter().filter(|finding| finding.rule == Rule::OutOfMemory);
    let reported: HashSet<&u32> =
        reported.flat_map(|finding| finding.sites.iter().take(finding.sites_at_place)).collect();
    let all = analysis.snapshot.failures.iter().map(|failure| Failure {
        site: analysis.site(failure.site).id,
        count: failure.failures,
        first_seconds: failure.first_seconds,
        last_seconds: failure.last_seconds,
        requested_bytes: failure.requested_bytes,
    });
    all.filter(|failure| reported.contains(&failure.site)).collect()
}

fn device_report(device: Device, sites: &[Site], filter: &Filter) -> DeviceReport {
    let here = sites.iter().filter(|site| site.device == Some(device.info.ordinal) && site.kind.occupies_device());
    let at_peak = |wanted: &dyn Fn(&Site) -> bool| {
        sum(here.clone().filter(|site| wanted(site)).map(|site| site.at_device_peak.bytes))
    };
    let idle = at_peak(&Site::is_drivers_segment).saturating_sub(at_peak(&Site::is_block_in_use));
    let apis: BTreeSet<&str> = here.clone().filter(|site| site.kind.is_block()).map(|site| &*site.api).collect();
    let pool = match Vec::from_iter(apis)[..] {
        [] => "the framework's pool".to_owned(),
        [api] => inert(&pools::title(api)),
        _ => "the frameworks' pools".to_owned(),
    };
    let known = [
        (format!("idle in {pool}"), idle),
        ("idle in the driver's pools".to_owned(), device.pool_idle_at_peak),
        ("hidden by filters".to_owned(), at_peak(&|site| !filter.shows(site) && !site.is_visible_segment())),
    ];
    let unexplained = device.unexplained_at_peak.map(|bytes| ("unexplained".to_owned(), bytes));
    let rest_at_peak = known.into_iter().filter(|(_, bytes)| *bytes > 0).chain(unexplained).collect();
    let held_at_peak = sum([device.peak_bytes, idle, device.pool_idle_at_peak]);
    let held_peak_bytes = (device.held_peak_bytes > 0)
        .then(|| device.held_peak_bytes.max(device.sampled_held_peak_bytes).max(held_at_peak));
    let Device { info, books, peak_bytes, peak_seconds, samples, .. } = device;
    DeviceReport { info, books, held_peak_bytes, peak_bytes, peak_seconds, rest_at_peak, samples }
}
