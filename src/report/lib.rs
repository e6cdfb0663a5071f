//! Findings and reports.
//!
//! A [`Reporter`] turns each process's snapshot into a [`ProcessReport`]: it names the frames, finds each site's place,
//! role and verdict, applies the filters and runs the rules. A [`Report`] joins those, and a [`Format`] prints it.

#![forbid(unsafe_code)]

mod analysis;
mod exit;
mod filter;
mod findings;
mod formats;
mod model;
mod outcome;
pub mod output;
pub mod pattern;
mod reporter;
pub mod settings;
mod since;
mod suppressions;
mod symbols;
#[cfg(test)]
mod testing;
mod verdict;
pub mod words;

pub use analysis::{History, Pool, Site, group_by};
pub use exit::{AtExit, at_exit, deliver, is_wanted_at_exit};
pub use findings::{Finding, Rule, Severity};
pub use formats::{Format, Presentation, parts};
pub use model::{DeviceReport, Failure, Hidden, Launch, ProcessReport, Report, RunFinding};
pub use outcome::Outcome;
pub use reporter::Reporter;
pub use settings::{Complaint, FileName, Settings};
pub use since::{Made, live_since};
pub use suppressions::{Suppression, Suppressions};
pub use symbols::{Location, Owner};
pub use verdict::Verdict;
pub use words::inert;
