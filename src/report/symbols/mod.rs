//! From a record's addresses to functions, files and lines.

mod demangle;
mod elf;
pub mod installed;
mod location;
mod module;

use std::ops::Range;
use std::sync::Arc;

use culeak_record::{Frame, FrameId, Kind, Language, Module, Snapshot};
use foldhash::HashMap;

pub use location::{Digest, Location, Owner};
use module::ModuleSymbols;

/// How far out from a hooked call the CUDA runtime or a pool's allocator can be.
const CALLER_FRAMES: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Full,
    /// Leaves unnamed the library frames that a folded text report neither shows nor judges by.
    Folded,
}

/// What it learns from one record serves the next.
#[derive(Default)]
pub struct Symbolizer {
    detail: Detail,
    modules: Vec<ModuleSymbols>,
    module_indexes: HashMap<Module, usize>,
    source_owners: HashMap<(Language, Arc<str>), Owner>,
    sources: HashMap<Frame, Arc<Location>>,
}

/// A record's frames with their names. One frame becomes several where calls were inlined.
pub struct Symbolized {
    pub locations: Vec<Arc<Location>>,
    ranges: Vec<Range<u32>>,
}

impl Symbolized {
    /// Indexes into `locations`.
    pub fn expand(&self, stack: &[FrameId]) -> Vec<u32> {
        let mut expanded = Vec::with_capacity(stack.len());
        stack.iter().for_each(|frame| expanded.extend(self.ranges[frame.0 as usize].clone()));
        expanded
    }
}

impl Symbolizer {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    pub fn symbolize(&mut self, snapshot: &Snapshot) -> Symbolized {
        let has_interpreter = snapshot.modules.iter().any(|module| module.is_interpreter);
        let with_launcher = |module: &Module| {
            let is_launcher = has_interpreter && module.is_executable && installed::is_launcher(&module.path);
            Module { is_interpreter: module.is_interpreter || is_launcher, ..module.clone() }
        };
        let modules: Vec<usize> =
            snapshot.modules.iter().map(|module| self.module_index(with_launcher(module))).collect();
        let mut offsets = vec![Vec::new(); modules.len()];
        for (frame, is_wanted) in snapshot.frames.iter().zip(self.wanted(snapshot, &modules)) {
            if is_wanted && let Frame::Native { module: Some(module), offset } = frame {
                offsets[module.0 as usize].push(*offset);
            }
        }
        for (&module, offsets) in modules.iter().zip(offsets) {
            self.modules[module].learn(offsets);
        }
        let mut symbolized = Symbolized { locations: Vec::new(), ranges: Vec::new() };
        for frame in &snapshot.frames {
            let start = symbolized.locations.len() as u32;
            match frame {
                Frame::Native { module: Some(module), offset } => {
                    symbolized.locations.extend_from_slice(self.modules[modules[module.0 as usize]].frames(*offset));
                }
                _ => symbolized.locations.push(self.source(frame)),
            }
            symbolized.ranges.push(start..symbolized.locations.len() as u32);
        }
        symbolized
    }

    fn module_index(&mut self, module: Module) -> usize {
        *self.module_indexes.entry(module).or_insert_with_key(|module| {
            self.modules.push(ModuleSymbols::open(module, self.detail == Detail::Full));
            self.modules.len() - 1
        })
    }

    fn source(&mut self, frame: &Frame) -> Arc<Location> {
        let Frame::Source { language, function, file, line } = frame else {
            return Arc::new(Location::UNKNOWN);
        };
        let location = self.sources.entry(frame.clone()).or_insert_with(|| {
            let owner = *self.source_owners.entry((*language, file.clone())).or_insert_with(|| {
                if installed::is_installed_source(*language, file) { Owner::Library } else { Owner::User }
            });
            let (function, file) = (Some(function.clone()), Some(file.clone()));
            Arc::new(Location { language: *language, function, file, line: *line, owner, ..Location::UNKNOWN })
        });
        location.clone()
    }

    /// For each of the record's frames, whether to look it up.
    fn wanted(&mut self, snapshot: &Snapshot, modules: &[usize]) -> Vec<bool> {
        if self.detail == Detail::Full {
            return vec![true; snapshot.frames.len()];
        }
        let owners: Vec<Owner> = modules.iter().map(|&module| self.modules[module].owner()).collect();
        let mut wanted: Vec<bool> = (snapshot.frames.iter())
            .map(|frame| match frame {
                Frame::Native { module, .. } => module.is_some_and(|module| owners[module.0 as usize] == Owner::User),
                Frame::Source { .. } => self.source(frame).owner == Owner::User,
            })
            .collect();
        let is_source = |frame: &FrameId| matches!(snapshot.frames[frame.0 as usize], Frame::Source { .. });
        let is_own = wanted.clone();
        for site in &snapshot.sites {
            let has_place = site.stack.iter().any(|frame| is_source(frame) && is_own[frame.0 as usize]);
            let needed = match site.kind {
                _ if !has_place => usize::MAX,
                Kind::Block => 0,
                _ => CALLER_FRAMES,
            };
            site.stack.iter().take(needed).for_each(|frame| wanted[frame.0 as usize] = true);
        }
        wanted
    }
}

#[cfg(test)]
mod tests;
