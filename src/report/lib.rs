//! Findings and reports.
//!
//! A [`Reporter`] turns each process's snapshot into a [`ProcessReport`]: it names the frames, finds each site's place,
//! role and verdict, applies the filters and runs the rules. A [`Report`] joins those, and a [`Format`] prints it.

#![forbid(unsafe_code)]

mod analysis;
mod division;
mod exit;
mod filter;
mod findings;
mod formats;
mod frameworks;
mod judge;
mod model;
mod outcome;
pub mod output;
pub mod pattern;
pub mod pools;
mod reporter;
pub mod role;
mod rule;
pub mod settings;
mod since;
mod source;
mod suppressions;
mod symbols;
mod tally;
#[cfg(test)]
mod testing;
pub mod words;

pub use analysis::{History, Site, Usage};
pub use division::Division;
pub use exit::{AtExit, at_exit, deliver, is_wanted_at_exit};
pub use findings::Finding;
pub use formats::{Format, Presentation, parts};
pub use frameworks::pytorch::Purpose;
pub use judge::{Reason, Verdict};
pub use model::{DeviceReport, Failure, Hidden, Launch, ProcessReport, Report, RunFinding};
pub use outcome::Outcome;
pub use reporter::Reporter;
pub use rule::{Rule, Severity};
pub use settings::{Complaint, FileName, Settings};
pub use since::{Made, live_since, memory_kept_since};
pub use suppressions::{Suppression, Suppressions};
pub use symbols::{Location, Owner, recording};
pub use tally::group_by;
pub use words::inert;
