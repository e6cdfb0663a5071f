//! From a record's addresses to functions, files and lines.

mod demangle;
mod elf;
pub mod installed;
pub(crate) mod julia;
mod julia_stores;
mod location;
mod module;
pub mod recording;

use std::ops::Range;
use std::sync::Arc;

use culeak_record::{Frame, FrameId, Language, Module, Names, Snapshot};
use foldhash::HashMap;

pub use location::{Digest, Location, Owner};
use module::ModuleSymbols;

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
    /// Those that the records have from their own hosts.
    environments: Vec<String>,
}

/// A record's frames with their names. One frame becomes several where calls were inlined.
pub struct Symbolized {
    pub locations: Vec<Arc<Location>>,
    /// The user's own first.
    pub missing_binaries: Vec<String>,
    ranges: Vec<Range<u32>>,
    /// For each of the record's modules, its index in the symbolizer.
    modules: Vec<usize>,
}

impl Symbolized {
    /// Indexes into `locations`.
    pub fn expand(&self, stack: &[FrameId]) -> Vec<u32> {
        let ranges = stack.iter().map(|frame| &self.ranges[frame.0 as usize]);
        // With no inlined calls, the length is known beforehand.
        if ranges.clone().all(|range| range.end == range.start + 1) {
            return ranges.map(|range| range.start).collect();
        }
        ranges.cloned().flatten().collect()
    }
}

impl Symbolizer {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    pub fn symbolize(&mut self, snapshot: &Snapshot) -> Symbolized {
        for environment in &snapshot.names.environments {
            if !self.environments.contains(environment) {
                self.environments.push(environment.clone());
            }
        }
        let has_interpreter = snapshot.modules.iter().any(|module| module.is_interpreter);
        let with_launcher = |module: &Module| {
            let is_launcher = has_interpreter && module.is_executable && installed::is_launcher(&module.path);
            Module { is_interpreter: module.is_interpreter || is_launcher, ..module.clone() }
        };
        let modules: Vec<usize> =
            snapshot.modules.iter().map(|module| self.module_index(with_launcher(module))).collect();
        let missing_binaries = self.learn_frames(snapshot, &modules);
        let mut symbolized =
            Symbolized { locations: Vec::new(), missing_binaries, ranges: Vec::new(), modules: modules.clone() };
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

    /// What the record holds comes before what this machine's files say. Returns the files that were needed and not found.
    fn learn_frames(&mut self, snapshot: &Snapshot, modules: &[usize]) -> Vec<String> {
        let mut offsets = vec![Vec::new(); modules.len()];
        for ((id, frame), is_wanted) in (0..).zip(&snapshot.frames).zip(self.wanted(snapshot, modules)) {
            let Frame::Native { module: Some(module), offset } = *frame else { continue };
            let symbols = &mut self.modules[modules[module.0 as usize]];
            if let Some(functions) = snapshot.names.functions.get(&id).filter(|functions| !functions.is_empty()) {
                symbols.adopt(offset, functions);
            } else if is_wanted {
                offsets[module.0 as usize].push(offset);
                snapshot.names.symbols.get(&id).into_iter().for_each(|symbol| symbols.fall_back_on(offset, symbol));
            }
        }
        let mut missing = Vec::new();
        for ((module, &index), offsets) in snapshot.modules.iter().zip(modules).zip(offsets) {
            let symbols = &mut self.modules[index];
            // The kernel's own module has a name and no file.
            if symbols.is_missing() && !offsets.is_empty() && module.path.starts_with('/') {
                missing.push((symbols.owner() != Owner::User, module.path.clone()));
            }
            symbols.learn(offsets);
        }
        missing.sort();
        missing.into_iter().map(|(_, path)| path).collect()
    }

    /// What files have told of the record's frames, less what it holds already.
    pub fn names_for(&self, snapshot: &Snapshot, symbolized: &Symbolized) -> Names {
        let mut names = Names::default();
        for (id, frame) in (0..).zip(&snapshot.frames).filter(|(id, _)| !snapshot.names.functions.contains_key(id)) {
            if let Frame::Native { module: Some(module), offset } = *frame {
                names
                    .functions
                    .extend(self.modules[symbolized.modules[module.0 as usize]].functions(offset).map(|all| (id, all)));
            }
        }
        let paths = symbolized.locations.iter().flat_map(|location| [location.file(), location.module()]);
        names.environments = recording::environments_of(paths);
        names.environments.retain(|environment| !snapshot.names.environments.contains(environment));
        names
    }

    fn module_index(&mut self, module: Module) -> usize {
        *self.module_indexes.entry(module).or_insert_with_key(|module| {
            self.modules.push(ModuleSymbols::open(module, self.detail == Detail::Full, &self.environments));
            self.modules.len() - 1
        })
    }

    fn source(&mut self, frame: &Frame) -> Arc<Location> {
        let Frame::Source { language, function, file, line } = frame else {
            return Arc::new(Location::UNKNOWN);
        };
        let location = self.sources.entry(frame.clone()).or_insert_with(|| {
            let owner = *self.source_owners.entry((*language, file.clone())).or_insert_with(|| {
                let is_installed = installed::is_installed_source(*language, file)
                    || installed::is_in_environment(file, &self.environments);
                if is_installed { Owner::Library } else { Owner::User }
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
        let is_users_line = |(frame, &is_own): (&Frame, &bool)| is_own && matches!(frame, Frame::Source { .. });
        let is_users_line: Vec<bool> = snapshot.frames.iter().zip(&wanted).map(is_users_line).collect();
        for site in &snapshot.sites {
            let has_place = site.stack.iter().any(|frame| is_users_line[frame.0 as usize]);
            let needed = recording::needed_frames(site.kind, has_place);
            site.stack.iter().take(needed).for_each(|frame| wanted[frame.0 as usize] = true);
        }
        wanted
    }
}

#[cfg(test)]
mod tests;
