//! Findings and reports.

#![forbid(unsafe_code)]

mod exit;
mod findings;
pub mod output;
pub mod pattern;
pub mod settings;

pub use exit::{AtExit, at_exit};
pub use findings::{Rule, Severity};
pub use settings::{Complaint, FileName, Settings};
