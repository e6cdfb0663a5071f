//! Black-box tests: real programs run under the library on the simulated driver. See [`harness`] for how to write one.

mod harness;

mod api;
mod books;
mod commands;
mod contexts;
mod cudnn;
mod cufft;
mod edges;
mod examples;
mod failures;
mod filters;
mod formats;
mod growth;
mod handles;
mod hazards;
mod idleness;
mod installed;
mod interception;
mod layers;
mod memory;
mod native_causes;
mod objects;
mod pools;
mod reports;
mod routine;
mod scan;
mod settings;
mod simulator;
mod stacks;
mod versions;
