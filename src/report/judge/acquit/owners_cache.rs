//! Its owner keeps a bounded set by design: a library that has all that it needs, or an optimizer with a state for each weight.

use crate::judge::{Part, Reason, Run, Suspect};

pub fn holds(suspect: &Suspect, usage: Reason, _: &Run) -> bool {
    match suspect.subject.part {
        Part::Cache => !suspect.goes_on || suspect.lengthens,
        Part::OptimizerState => !matches!(usage, Reason::Unused | Reason::UseUnknown),
        _ => false,
    }
}
