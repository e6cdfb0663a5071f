//! What one of PyTorch's tensors is for. The innermost frame that tells decides, unless the library has labelled the site.

use super::Site;
use super::facts::Facts;
use crate::Verdict;
use crate::frameworks::pytorch::{Purpose, Sign};
use crate::pools::PYTORCH;
use crate::symbols::recording::BLOCK_FRAMES;

/// Native frames further out may have no names.
pub fn signs<'a>(stack: &'a [u32], facts: &'a [Facts]) -> impl Iterator<Item = Sign> + 'a {
    let signs = stack.iter().enumerate().filter_map(|(position, &at)| Some((position, facts[at as usize].sign?)));
    signs
        .filter(|(position, sign)| {
            *position < BLOCK_FRAMES || !matches!(sign, Sign::BlasWorkspace | Sign::For(Purpose::Workspace))
        })
        .map(|(_, sign)| sign)
}

/// The site must have its verdict.
pub fn of(site: &Site, facts: &[Facts]) -> Option<Purpose> {
    // With the `cudaMallocAsync` backend, a tensor is an allocation of the driver's.
    if site.pool() != Some(&PYTORCH) && !(site.kind.occupies_device() && site.api.ends_with("Async")) {
        return None;
    }
    let labelled = site.labels.get("purpose").and_then(|label| label.parse().ok());
    match signs(&site.stack, facts).next() {
        Some(Sign::BlasWorkspace) => Some(Purpose::Workspace),
        _ if labelled.is_some() => labelled,
        Some(Sign::For(purpose)) => Some(purpose),
        Some(Sign::OptimizerStep) if site.verdict != Verdict::Freed && site.total.count / 2 < site.peak.count => {
            Some(Purpose::Optimizer)
        }
        _ => None,
    }
}
