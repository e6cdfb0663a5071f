//! What a finding says of whatever keeps its sites' objects.

use std::cmp::Reverse;

use culeak_record::{Extent, Holder, Note, Role, Step};
use foldhash::HashMap;

use super::Scope;
use crate::Site;
use crate::tally::group_by;
use crate::words::{bytes, counted, sum};

const HOLDERS_NAMED: usize = 3;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Cause {
    Container(String),
    Statement(usize),
    Place(u64, culeak_record::Kind),
}

/// Sites are together if they have the same container or line that keeps. One with no holder goes with the rest of its place.
pub fn by_cause(sites: Vec<&Site>) -> Vec<Vec<&Site>> {
    let place = |site: &Site| Cause::Place(site.place_identity, site.kind);
    let (mut groups, mut of_site) = (HashMap::default(), HashMap::default());
    for site in &sites {
        let container = site.holder.as_ref().and_then(|holder| holder.container()).map(Cause::Container);
        let causes = Vec::from_iter(container.into_iter().chain(site.kept_at().map(Cause::Statement)));
        if !causes.is_empty() {
            let group = causes.iter().find_map(|cause| groups.get(cause).copied()).unwrap_or(site.id);
            causes.into_iter().chain([place(site)]).for_each(|cause| _ = groups.entry(cause).or_insert(group));
            of_site.insert(site.id, group);
        }
    }
    for site in &sites {
        of_site.entry(site.id).or_insert_with(|| *groups.entry(place(site)).or_insert(site.id));
    }
    group_by(sites, |site| of_site[&site.id])
}

impl Scope<'_> {
    /// `size` is what each site counts for. No holder is given another's bytes.
    pub(super) fn holder(&self, sites: &[&Site], size: impl Fn(&Site) -> u64) -> Option<String> {
        let weight = |sites: &[&Site]| sum(sites.iter().map(|site| size(site).max(1)));
        let held = sites.iter().copied().filter(|site| site.holder.is_some());
        let mut holders = group_by(held, |site| site.holder.as_ref().map(ToString::to_string));
        holders.sort_by_key(|same| Reverse(weight(same)));
        let Some(main) = holders.first() else { return self.why_no_holder(sites[0]) };
        let holder = main[0].holder.as_ref()?;
        if weight(main) >= weight(sites) / 10 * 9 {
            return Some(held_by(holder));
        }
        holders.truncate(HOLDERS_NAMED);
        let part = |same: &Vec<&Site>| Some(format!("{} {}", bytes(weight(same)), held_by(same[0].holder.as_ref()?)));
        Some(Vec::from_iter(holders.iter().filter_map(part)).join(", "))
    }

    fn why_no_holder(&self, site: &Site) -> Option<String> {
        let ended_threads = site.labels.get("ended_threads").and_then(|count| count.parse::<u64>().ok()).unwrap_or(0);
        let reason = match site.searched {
            // The label is rounded down to a power of two.
            _ if site.certain.is_some() && ended_threads >= site.peak.count.div_ceil(4) && ended_threads > 0 => {
                return Some(format!("made by {} or more that have ended", counted(ended_threads, "thread")));
            }
            _ if !may_have_holder(site) || self.is_native => return None,
            Some(_) if self.is_julia => "holder unknown: the search did not reach most of them",
            _ if self.tallies[site.id as usize].collected.count > site.peak.count / 2 => {
                "freed in a burst by the collector, so a cycle held them"
            }
            Some(Extent::Everything) => {
                "no Python object reaches them, so native code holds them, such as an autograd node"
            }
            Some(Extent::WithoutSavedTensors) => {
                "holder unknown: before PyTorch 2.8, the search cannot see what an autograd graph has saved"
            }
            Some(Extent::OwnVariables) => {
                "no Python object of yours reaches them; time ran out before installed packages' were searched"
            }
            None if self.has_note(&Note::HoldersSought) => {
                "holder unknown: not searched, as they were gone too soon or the time ran out"
            }
            None => return None,
        };
        Some(reason.to_owned())
    }

    /// For sites that have no one line that keeps, each that may be it.
    pub(super) fn keeping_candidates(&self, sites: &[&Site]) -> Option<String> {
        let all = group_by(sites.iter().flat_map(|site| site.keeping.iter().copied()), |at| *at);
        let names: Vec<String> = all.iter().map(|same| self.locations[same[0] as usize].brief()).collect();
        (names.len() > 1).then(|| format!("put there by one or more of {}", names.join(", ")))
    }

    /// The line that keeps, if all the sites that have candidates agree on one.
    pub(super) fn kept_at(&self, sites: &[&Site]) -> Option<u32> {
        let mut all = sites.iter().flat_map(|site| site.keeping.iter().copied());
        all.next().filter(|&first| all.all(|other| other == first))
    }

    pub(super) fn how_to_find_holder(&self, site: &Site) -> Option<String> {
        let has_search =
            self.snapshot.notes.iter().any(|note| matches!(note, Note::Python { .. } | Note::Julia { .. }));
        let was_asked = self.has_note(&Note::HoldersSought) || self.has_note(&Note::HoldersUnavailable);
        (has_search && !was_asked && may_have_holder(site))
            .then(|| "to see which variable holds them, start the program with `culeak run --holders`".into())
    }
}

pub fn held_by(holder: &Holder) -> String {
    let part = holder.percent.map_or(String::new(), |percent| format!("about {percent}% "));
    let others = holder.also.iter().map(|path| format!(", and also by {}", Holder::at(vec![path.clone()])));
    format!("{part}held by {holder}{}", String::from_iter(others))
}

/// Both sizes, if small views keep the site's large objects.
pub fn views(site: &Site) -> Option<String> {
    let (view, whole) = (site.holder.as_ref()?.view_bytes?, site.peak.bytes / site.peak.count.max(1));
    Some(format!("each is kept through a view of {}, which holds on to all its {}", bytes(view), bytes(whole)))
}

pub fn way_to_release(site: &Site, holder: &Holder) -> &'static str {
    match holder.keeper() {
        Some(Step::AutogradGraph) => {
            "keep that tensor's .detach() or .item() in its place, or run under torch.no_grad()"
        }
        Some(Step::Traceback) => "keep the exception's text in its place, or clear its __traceback__",
        Some(Step::Cache) => "give the cache a size limit, or keep GPU memory out of it",
        Some(Step::Cycle { .. }) => "break the cycle, as with a weakref, or call gc.collect() now and then",
        _ if holder.view_bytes.is_some() && site.noun() == "array" => "keep the view's .copy() in its place",
        _ if holder.view_bytes.is_some() => "keep the view's .clone() in its place",
        _ if is_hook(holder) => "register the hook once, or call remove() on the handle that registering returns",
        _ if site.kind.is_memory() => "clear or bound what holds them, or keep copies on the CPU instead",
        _ => "clear or bound what holds them",
    }
}

fn is_hook(holder: &Holder) -> bool {
    let last_steps = holder.containers.iter().filter_map(|path| path.last());
    last_steps
        .into_iter()
        .any(|step| matches!(step, Step::Attribute { name } if name.starts_with('_') && name.ends_with("_hooks")))
}

fn may_have_holder(site: &Site) -> bool {
    site.kind.may_have_holder() && site.role == Role::Program && !site.is_blas_workspace
}
