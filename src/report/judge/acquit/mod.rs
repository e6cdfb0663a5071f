//! The evidence that a rise is bounded, a file for each piece.

mod bounded_holder;
mod evicts;
mod garbage;
mod longer_input;
mod one_pass;
mod owners_cache;
mod read_again;
mod set_up;

pub use self::garbage::{is_garbage, may_be_garbage};
pub use self::set_up::is_loading;
use super::{Reason, Run, Suspect};

/// The reason is what was done with the suspect's objects.
type Test = fn(&Suspect, Reason, &Run) -> bool;

const ACQUITTALS: [(Reason, Test); 8] = [
    (Reason::ReadAgain, read_again::holds),
    (Reason::Evicts, evicts::holds),
    (Reason::SetUp, set_up::holds),
    (Reason::OnePass, one_pass::holds),
    (Reason::LongerInput, longer_input::holds),
    (Reason::BoundedHolder, bounded_holder::holds),
    (Reason::OwnersCache, owners_cache::holds),
    (Reason::Garbage, garbage::holds),
];

pub fn all(suspect: &Suspect, usage: Reason, run: &Run) -> Vec<Reason> {
    let tried = ACQUITTALS.iter().filter(|(reason, _)| run.conditions.without != Some(*reason));
    tried.filter(|(_, holds)| holds(suspect, usage, run)).map(|(reason, _)| *reason).collect()
}
