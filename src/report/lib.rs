//! Findings and reports.
