//! Frees that the driver refused, and what their arguments really were.

use std::mem::discriminant;

use culeak_record::{Pointer, Refusal, SiteId};

use super::leak::release_call;
use super::{Finding, Scope};
use crate::Site;
use crate::tally::group_by;
use crate::words::{counted, sum, times};

/// From here to 719, the driver's statuses tell of a kernel's fault, after which every call fails.
const FIRST_FAULT: i32 = 700;

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let refusals = scope.snapshot.refusals.iter().filter_map(|refusal| Some((scope.candidate(refusal.site)?, refusal)));
    let groups = group_by(refusals, |(site, refusal)| (site.place_identity, discriminant(&refusal.pointer)));
    groups.iter().map(|group| finding(scope, group)).collect()
}

fn finding(scope: &Scope<'_>, group: &[(&Site, &Refusal)]) -> Finding {
    let (site, refusal) = group[0];
    let sites: Vec<&Site> = group_by(group, |(site, _)| site.id).iter().map(|same| same[0].0).collect();
    let calls = sum(group.iter().map(|(_, refusal)| refusal.calls));
    let (made, freed) = match refusal.pointer {
        Pointer::Unknown => (None, None),
        Pointer::Live { made } | Pointer::Inside { made, .. } | Pointer::Reclaimed { made } => (Some(made), None),
        Pointer::Freed { made, freed } => (Some(made), freed),
    };
    let (name, what, advice) = explain(scope, refusal);
    let at = |verb: &str, site: Option<SiteId>| {
        site.and_then(|site| scope.shown(site))
            .map(|site| format!("{verb} by {} at {}", site.api, scope.place_name(site)))
    };
    let repeats = if calls > 1 { format!(" {}", times(calls)) } else { String::new() };
    let mut finding = scope
        .finding(&sites, format!("{} was refused{repeats}: {what}", site.api))
        .details([format!("the argument was {:#x}, and the status {}", refusal.address, refusal.status)])
        .details(at("made", made))
        .details(at("already freed", freed))
        .advice([advice])
        .evidence(made.into_iter().chain(freed).filter_map(|site| scope.shown(site)))
        .data("calls", calls)
        .data("status", refusal.status)
        .data("pointer", name);
    finding.subject = name.to_owned();
    finding.weight(calls)
}

/// The word for JSON, the words for people, and the advice.
fn explain(scope: &Scope<'_>, refusal: &Refusal) -> (&'static str, String, String) {
    let noun = |made: SiteId| scope.site(made).noun();
    let (name, what, advice) = match refusal.pointer {
        Pointer::Live { .. } if (FIRST_FAULT..720).contains(&refusal.status) => {
            ("live", "a kernel had failed before".to_owned(), "find the failing kernel with compute-sanitizer")
        }
        Pointer::Live { made } => {
            let advice = release_call(scope.site(made)).map(|call| format!("release it with {call}"));
            let advice = advice.unwrap_or_else(|| "release it through the allocator that made it".to_owned());
            return ("live", format!("its argument is a live {}", noun(made)), advice);
        }
        Pointer::Inside { made, offset } => (
            "inside",
            format!("its argument points {} into a {}", counted(offset, "byte"), noun(made)),
            "free the address that the allocation returned",
        ),
        Pointer::Freed { made, .. } => (
            "freed",
            format!("the {} was already freed", noun(made)),
            "give it one owner; look for a copied object whose destructor frees it",
        ),
        Pointer::Reclaimed { made } => (
            "reclaimed",
            format!("the {} went with its context", noun(made)),
            "free it before the context is reset or destroyed",
        ),
        Pointer::Unknown => (
            "unknown",
            "its argument is nothing that CUDA is known to have made".to_owned(),
            "check that it is initialised, and is not a host pointer",
        ),
    };
    (name, what, advice.to_owned())
}
