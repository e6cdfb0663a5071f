//! Contexts that were alive at exit and never reset.

use culeak_record::{Kind, Note, State};

use super::{Finding, Scope};
use crate::words::{counted, on_devices, sum};

pub fn find(scope: &Scope<'_>) -> Vec<Finding> {
    let was_reset = scope.snapshot.notes.iter().any(|note| matches!(note, Note::ResetAtExit { .. }));
    let sites = scope.candidates(|site| site.kind == Kind::Context && site.live.count > 0);
    if was_reset || !scope.saw_every_call() || sites.is_empty() || !matches!(scope.snapshot.state, State::Exited(_)) {
        return Vec::new();
    }
    let count = sum(sites.iter().map(|site| site.live.count));
    let devices = on_devices(sites.iter().map(|site| site.device));
    let message =
        format!("{}{devices} {} alive at exit", counted(count, "context"), if count == 1 { "was" } else { "were" });
    let finding = scope
        .finding(&sites, message)
        .advice(["if memory stays lost after exit, set CULEAK_RESET_AT_EXIT=1"])
        .data("contexts", count);
    vec![Finding { sites_at_place: 1, ..finding }]
}
