//! The names of one module's addresses.

use std::path::Path;
use std::sync::Arc;

use addr2line::Loader;
use culeak_record::{Language, Module};
use foldhash::HashMap;

use super::demangle::demangle;
use super::{Location, Owner, elf, installed};

pub struct ModuleSymbols {
    /// What every location in the module starts from.
    blank: Location,
    is_executable: bool,
    files: elf::Files,
    dwarf: Option<Loader>,
    /// Each address's frames, inlined ones first.
    known: HashMap<u64, Vec<Arc<Location>>>,
    unnamed: HashMap<u64, Vec<Arc<Location>>>,
}

fn owner(module: &Module) -> Owner {
    if module.is_interpreter {
        Owner::Interpreter
    } else if installed::is_installed_module(&module.path)
        || module.soname.as_deref().is_some_and(installed::is_installed_module)
    {
        Owner::Library
    } else {
        Owner::User
    }
}

impl ModuleSymbols {
    pub fn open(module: &Module, wants_library_lines: bool) -> Self {
        let owner = owner(module);
        let wants_dwarf = match owner {
            Owner::User => true,
            Owner::Library => {
                module.is_executable || wants_library_lines && !installed::is_language_runtime(&module.path)
            }
            Owner::Interpreter => false,
        };
        let files = elf::find(module, wants_dwarf);
        let dwarf = files.dwarf.as_deref().and_then(|path| Loader::new_with_sup(path, elf::supplement(path)).ok());
        let built_at = module.stamp.map(|(_, modified)| modified);
        let blank = Location { module: Some(module.path.as_str().into()), owner, built_at, ..Location::UNKNOWN };
        Self {
            blank,
            is_executable: module.is_executable,
            files,
            dwarf,
            known: HashMap::default(),
            unnamed: HashMap::default(),
        }
    }

    pub fn owner(&self) -> Owner {
        self.blank.owner
    }

    pub fn learn(&mut self, mut offsets: Vec<u64>) {
        offsets.retain(|offset| !self.known.contains_key(offset));
        offsets.sort_unstable();
        offsets.dedup();
        let mut symbols = vec![None; offsets.len()];
        for path in &self.files.symbols {
            if symbols.contains(&None) {
                elf::name_offsets(path, &offsets, &mut symbols);
            }
        }
        for (offset, symbol) in offsets.into_iter().zip(symbols) {
            self.known.insert(offset, self.locate(offset, symbol.as_deref()));
        }
    }

    /// Only the module and the offset, unless the offset was learnt.
    pub fn frames(&mut self, offset: u64) -> &[Arc<Location>] {
        let unnamed = || vec![Arc::new(Location { offset: Some(offset), ..self.blank.clone() })];
        self.known.get(&offset).unwrap_or_else(|| self.unnamed.entry(offset).or_insert_with(unnamed))
    }

    fn locate(&self, offset: u64, symbol: Option<&str>) -> Vec<Arc<Location>> {
        let blank = || Location { offset: Some(offset), ..self.blank.clone() };
        let mut locations = Vec::new();
        let mut frames = self.dwarf.as_ref().and_then(|dwarf| dwarf.find_frames(offset).ok());
        while let Some(Ok(Some(frame))) = frames.as_mut().map(|frames| frames.next()) {
            let function = frame.function.as_ref().and_then(|name| name.raw_name().ok());
            let (file, line) = frame.location.map_or((None, None), |at| (at.file, at.file.and(at.line)));
            let function = function.map(|name| demangle(&name).into());
            locations.push(Location { function, file: file.map(Arc::from), line, ..blank() });
        }
        let mut outermost = locations.pop().unwrap_or_else(blank);
        // DWARF gives a function of internal linkage no namespace. Its symbol has one.
        if let Some(symbol) = symbol.filter(|symbol| outermost.function.is_none() || symbol.starts_with("_Z")) {
            outermost.function = Some(demangle(symbol).into());
        }
        locations.push(outermost);
        locations
            .into_iter()
            .map(|location| Arc::new(Location { owner: self.owner_of(&location), ..location }))
            .collect()
    }

    fn owner_of(&self, location: &Location) -> Owner {
        let is_library = match &location.file {
            // Users have namespaces called `core` and `alloc` too.
            Some(file) if location.function().starts_with("core::") || location.function().starts_with("alloc::") => {
                installed::is_installed_source(Language::Native, file)
            }
            Some(file) => {
                installed::is_installed_source(Language::Native, file)
                    || installed::is_library_function(location.function())
            }
            None => installed::is_library_function(location.function()),
        };
        match self.blank.owner {
            Owner::User if is_library => Owner::Library,
            // An installed program whose source is on this machine is the user's own build.
            Owner::Library if self.is_executable && !is_library && Path::new(location.file()).is_file() => Owner::User,
            owner => owner,
        }
    }
}
