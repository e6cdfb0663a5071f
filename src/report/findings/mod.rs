//! The rules, a file each.

mod algorithm_search;
mod context_at_exit;
mod finding;
mod fragmentation;
mod growth;
mod hidden_cost;
mod holders;
mod idle_context;
mod idle_plan;
mod idle_pool;
mod incomplete_record;
mod invalid_free;
mod leak;
mod log_callback;
mod may_be_garbage;
mod opaque_pool;
mod out_of_memory;
mod queued_frees;
mod stray_context;
mod suppression;
mod uncollected;
mod unexplained_growth;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Deref;

use culeak_record::{Amount, Note, SiteId};

pub(crate) use finding::Condition;
pub use finding::Finding;
pub(crate) use holders::held_by;
pub(crate) use stray_context::main_device;

use crate::analysis::Analysis;
use crate::filter::Filter;
use crate::tally::group_by;
use crate::words::{bytes, counted, sum};
use crate::{Rule, Site, Usage};

type Find = fn(&Scope<'_>) -> Vec<Finding>;

const RULES: [(Rule, Find); 20] = [
    (Rule::IncompleteRecord, incomplete_record::find),
    (Rule::OutOfMemory, out_of_memory::find),
    (Rule::Growth, growth::find),
    (Rule::Leak, leak::find),
    (Rule::PossibleGrowth, growth::find),
    (Rule::PossibleGrowth, may_be_garbage::find),
    (Rule::Uncollected, uncollected::find),
    (Rule::Fragmentation, fragmentation::find),
    (Rule::IdlePool, idle_pool::find),
    (Rule::IdlePool, queued_frees::find),
    (Rule::IdlePlan, idle_plan::find),
    (Rule::LogCallback, log_callback::find),
    (Rule::AlgorithmSearch, algorithm_search::find),
    (Rule::IdleContext, idle_context::find),
    (Rule::StrayContext, stray_context::find),
    (Rule::HiddenCost, hidden_cost::find),
    (Rule::UnexplainedGrowth, unexplained_growth::find),
    (Rule::InvalidFree, invalid_free::find),
    (Rule::OpaquePool, opaque_pool::find),
    (Rule::ContextAtExit, context_at_exit::find),
];

/// The gravest first.
pub(crate) fn find_all(analysis: &Analysis, filter: &Filter) -> Vec<Finding> {
    let mut findings: Vec<Finding> = RULES
        .iter()
        .filter(|(rule, _)| analysis.usage != Usage::Totals || *rule == Rule::IncompleteRecord)
        .flat_map(|&(rule, find)| find(&Scope { analysis, filter, rule, suspects: OnceCell::new() }))
        .collect();
    for finding in &mut findings {
        if let Some(site) = finding.sites.first().map(|&id| &analysis.sites[id as usize]) {
            let kept_at = finding.kept_at.map(|at| &*analysis.locations[at as usize]);
            let place = kept_at.or(analysis.place(site)).map_or(0, |place| place.key_for_merging().0);
            finding.subject += &format!(" {} {place:x}", site.kind.name());
        }
    }
    findings.sort_by_key(|finding| (finding.severity, finding.rule, Reverse(finding.weight)));
    findings
}

/// A process as one rule sees it, through the filters.
struct Scope<'a> {
    analysis: &'a Analysis,
    filter: &'a Filter,
    rule: Rule,
    suspects: OnceCell<suppression::Suspects>,
}

impl Deref for Scope<'_> {
    type Target = Analysis;

    fn deref(&self) -> &Analysis {
        self.analysis
    }
}

impl Scope<'_> {
    /// The wanted sites about which this rule may speak, the largest first.
    fn candidates(&self, wanted: impl Fn(&Site) -> bool) -> Vec<&Site> {
        let mut sites: Vec<&Site> =
            self.sites.iter().filter(|site| wanted(site) && self.filter.admits(self.rule, site)).collect();
        sites.sort_by_key(|site| Reverse((site.peak.bytes, site.total.count)));
        sites
    }

    /// The candidates, by place and kind.
    fn places(&self, wanted: impl Fn(&Site) -> bool) -> Vec<Vec<&Site>> {
        group_by(self.candidates(wanted), |site| (site.place_identity, site.kind))
    }

    fn candidate(&self, recorded: SiteId) -> Option<&Site> {
        Some(self.site(recorded)).filter(|site| self.filter.admits(self.rule, site))
    }

    /// A site that a finding about another may name.
    fn shown(&self, recorded: SiteId) -> Option<&Site> {
        Some(self.site(recorded)).filter(|site| self.filter.shows(site))
    }

    fn finding(&self, sites: &[&Site], message: String) -> Finding {
        Finding::new(self.rule, sites, message)
    }

    /// A line for each of the largest places, with the bytes that `share` gives its sites.
    fn largest_places(&self, sites: &[&Site], share: impl Fn(&Site) -> u64) -> Vec<String> {
        const PLACES_NAMED: usize = 5;
        let size = |place: &[&Site]| sum(place.iter().map(|site| share(site)));
        let mut places = group_by(sites.iter().copied(), |site| site.place_identity);
        places.sort_by_key(|place| Reverse(size(place)));
        let rest = places.split_off(places.len().min(PLACES_NAMED));
        let named = places.iter().map(|place| format!("{} from {}", bytes(size(place)), self.place_name(place[0])));
        let others = format!("{} from {}", bytes(size(&rest.concat())), counted(rest.len() as u64, "other line"));
        named.chain((!rest.is_empty()).then_some(others)).filter(|_| places.len() > 1).collect()
    }

    /// A finding about several places, which shows that of the first site.
    fn finding_across(&self, sites: &[&Site], message: String) -> Finding {
        let at_place = sites.iter().copied().filter(|site| site.place_identity == sites[0].place_identity);
        self.finding(&Vec::from_iter(at_place), message).evidence(sites.iter().copied())
    }

    /// Once recording has stopped, what seems never freed or never used may have been.
    fn saw_every_call(&self) -> bool {
        !self.snapshot.notes.iter().any(|note| matches!(note, Note::Fault { .. }))
    }

    fn has_note(&self, note: &Note) -> bool {
        self.snapshot.notes.contains(note)
    }
}

/// Such as `300 tensors of 2 MiB`, for some of what these sites made.
fn objects(amount: Amount, sites: &[&Site], noun: &str) -> String {
    let things = counted(amount.count, noun);
    let is_size_of_all = |each: u64| {
        let fits = |amount: Amount| amount.count.saturating_mul(each) == amount.bytes;
        fits(amount) && (amount.count == 1 || sites.iter().all(|site| fits(site.peak)))
    };
    match amount.bytes.checked_div(amount.count) {
        None | Some(0) => things,
        Some(each) if is_size_of_all(each) => format!("{things} of {}", bytes(each)),
        Some(each) => format!("{things} of {} on average", bytes(each)),
    }
}

#[cfg(test)]
mod tests;
