//! What a record keeps of its host's files, so that it reads the same on any other machine.
//!
//! A native frame is only a module and an offset. Whose it is, and which line, is in files that a reader may not have. So the
//! library adds the symbols that decide findings as it goes. Whoever reports on the record on its own host may add the
//! lines and their source text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Keeps an entry far below the limit on its size, however long C++ makes its names.
const ITEMS_PER_ENTRY: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Names {
    /// The symbol around a frame's address, still mangled, by frame id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub symbols: BTreeMap<u32, String>,
    /// All that there is to know of a frame, by frame id. It is several functions where calls were inlined, innermost first.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<u32, Vec<Function>>,
    /// [Masked](crate::secrets) source text, by file as the frames name it and then by line.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, BTreeMap<u32, String>>,
    /// Only 0.2.0 wrote this, and nothing reads it.
    #[serde(skip_serializing)]
    pub backward_calls: BTreeMap<u32, u32>,
    /// The conda and virtual environments that frames lie in. Their code is not the user's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub environments: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Function {
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub is_users: bool,
}

impl Names {
    pub fn extend(&mut self, more: Self) {
        self.symbols.extend(more.symbols);
        self.functions.extend(more.functions);
        more.sources.into_iter().for_each(|(file, lines)| self.sources.entry(file).or_default().extend(lines));
        self.environments.extend(more.environments);
    }

    /// In parts that each fit in an entry.
    pub(crate) fn parts(&self) -> impl Iterator<Item = Self> {
        let symbols = in_parts(&self.symbols).map(|symbols| Self { symbols, ..Self::default() });
        let functions = in_parts(&self.functions).map(|functions| Self { functions, ..Self::default() });
        let sources = self.sources.iter().flat_map(|(file, lines)| {
            in_parts(lines).map(|lines| Self { sources: [(file.clone(), lines)].into(), ..Self::default() })
        });
        let environments = self
            .environments
            .chunks(ITEMS_PER_ENTRY)
            .map(|part| Self { environments: part.to_vec(), ..Self::default() });
        symbols.chain(functions).chain(sources).chain(environments)
    }
}

fn in_parts<T: Clone>(items: &BTreeMap<u32, T>) -> impl Iterator<Item = BTreeMap<u32, T>> {
    let mut rest = items.iter().map(|(key, value)| (*key, value.clone())).peekable();
    std::iter::from_fn(move || rest.peek().is_some().then(|| rest.by_ref().take(ITEMS_PER_ENTRY).collect()))
}
