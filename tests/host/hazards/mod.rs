//! The program behaves the same with the library as without it. Each hazard has a program in `tests/programs/hazards`.
//!
//! A test whose name starts with `racy_` depends on timing. `scripts/repeat-racy` runs those many times.

mod arguments;
mod endings;
mod files;
mod forks;
mod interruptions;
mod loader;
mod memory;
mod modules;
mod questions;
mod scale;
mod stacks;
mod threads;
mod traces;

use std::path::PathBuf;

use culeak_record::{Kind, Snapshot};

use crate::harness::{Process, Program, Run, compile};

fn hazard(name: &str, flags: &[&str]) -> Program {
    Program::with_flags(&format!("hazards/{name}"), flags)
}

fn library(name: &str, flags: &[&str]) -> PathBuf {
    compile(&format!("hazards/{name}"), &[&["-shared"], flags].concat())
}

/// The live and the total count of device allocations, over all the stacks that pass through `place`.
fn counts(process: &Process, place: &str) -> (u64, u64) {
    let sites = process.sites_at("device", place);
    (sites.iter().map(|site| site.live_count).sum(), sites.iter().map(|site| site.total_count).sum())
}

/// The first process's record. Far quicker than a JSON report, where there are thousands of sites.
#[track_caller]
fn record_of(run: &Run) -> Snapshot {
    culeak_record::open(&run.sandbox.path(&format!("records/{}.culeak", run.pid))).unwrap()
}

/// The number of sites of device memory, and of their live allocations.
fn device_memory(snapshot: &Snapshot) -> (usize, u64) {
    let sites = snapshot.sites.iter().filter(|site| site.kind == Kind::Device);
    (sites.clone().count(), sites.map(|site| site.live.count).sum())
}
