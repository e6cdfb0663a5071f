//! The hooks by which a pool tells of its blocks, a file for each pool.
//!
//! All else that is known of a pool is in [its description](culeak_report::pools), which reports use too.

mod cupy;
mod kaldi;
mod pytorch;
