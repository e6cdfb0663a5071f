//! The hooks by which a pool tells of its blocks, a file for each pool. `calls` holds the shapes that they share.
//!
//! All else that is known of a pool is in [its description](culeak_report::pools), which reports use too.

mod announced;
mod autograd;
mod calls;
mod cupy;
mod kaldi;
mod pytorch;
mod pytorch_pinned;
mod rmm;
mod tensorflow;
mod xla;

pub use pytorch::watch_limit;
