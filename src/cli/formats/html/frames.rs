//! The frames and stacks of all processes, each once: ranks have nearly all of theirs in common.

use culeak_record::Language;
use culeak_report::{Location, Owner, ProcessReport, Site, inert};
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::formats::places;

/// Each costs a pass over a file. The sites that matter most ask first.
const MOST_SOURCE_LINES: usize = 10_000;

#[derive(Serialize)]
pub struct Frame {
    name: String,
    label: String,
    brief: String,
    own: bool,
    native: bool,
    source: Option<String>,
}

#[derive(Default)]
pub struct Frames {
    /// By name and file.
    frames: IndexMap<(String, Option<String>), Frame, RandomState>,
    /// A stack is its caller's stack and one more frame. Its number is its position plus one; 0 is the empty stack.
    stacks: IndexSet<(u32, u32), RandomState>,
    source_lines: usize,
}

/// For each of one process's locations, its frame once that is known.
pub type Known = Vec<Option<u32>>;

impl Frames {
    pub fn frame(&mut self, report: &ProcessReport, location: usize, known: &mut Known) -> u32 {
        *known[location].get_or_insert_with(|| self.intern(report, &report.locations[location]))
    }

    pub fn stack(&mut self, report: &ProcessReport, site: &Site, known: &mut Known) -> u32 {
        places::frames(report, site).rev().fold(0, |caller, location| {
            let frame = self.frame(report, location, known);
            self.stacks.insert_full((caller, frame)).0 as u32 + 1
        })
    }

    fn intern(&mut self, report: &ProcessReport, location: &Location) -> u32 {
        let name = inert(&location.describe(&report.process.directory));
        let entry = self.frames.entry((name.clone(), location.file.as_deref().map(str::to_owned)));
        let index = entry.index() as u32;
        entry.or_insert_with(|| {
            self.source_lines += usize::from(location.line.is_some());
            let may_read = self.source_lines <= MOST_SOURCE_LINES;
            Frame {
                label: inert(&label(location)),
                name,
                brief: inert(&location.brief()),
                own: location.owner == Owner::User,
                native: location.language == Language::Native,
                source: may_read.then(|| report.source_line(location)).flatten(),
            }
        });
        index
    }

    pub fn frames(&self) -> Vec<&Frame> {
        self.frames.values().collect()
    }

    pub fn stacks(&self) -> Vec<&(u32, u32)> {
        self.stacks.iter().collect()
    }
}

/// For where room is short. What tells most comes first: the user's line, or a library's function.
fn label(location: &Location) -> String {
    match (&location.function, &location.file) {
        (Some(function), Some(_)) if location.owner == Owner::User => format!("{} in {function}", location.brief()),
        (Some(function), Some(_)) => format!("{function} ({})", location.brief()),
        _ => location.brief(),
    }
}
