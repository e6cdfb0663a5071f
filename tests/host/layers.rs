//! The top-level modules of each crate use each other one way only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::source;

type Uses = BTreeMap<String, BTreeSet<String>>;

/// Without comments and unit tests.
fn code_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    Vec::from_iter(code.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n")
}

fn files_in(path: PathBuf) -> Vec<PathBuf> {
    if path.file_stem().is_some_and(|name| name == "tests" || name == "testing") {
        Vec::new()
    } else if path.is_dir() {
        path.read_dir().unwrap().flat_map(|entry| files_in(entry.unwrap().path())).collect()
    } else {
        Vec::from_iter(path.extension().is_some_and(|ending| ending == "rs").then_some(path))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// `a` and `c` for `{a::{b}, c}`.
fn first_names(path: &str) -> Vec<&str> {
    let (mut names, mut depth) = (Vec::from_iter(words(path).next()), 0);
    for (at, letter) in path.char_indices() {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        match (depth, letter) {
            (0, _) => break,
            (1, ',') if !path[at + 1..].trim_start().starts_with('}') => names.extend(words(&path[at..]).next()),
            _ => {}
        }
    }
    names
}

fn uses_in(root: &Path) -> Uses {
    let folder = root.parent().unwrap();
    let mut names: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut code: BTreeMap<String, String> = BTreeMap::new();
    for file in files_in(folder.to_owned()).into_iter().filter(|file| file != root) {
        let inner = file.strip_prefix(folder).unwrap().with_extension("");
        let module = inner.iter().next().unwrap().to_str().unwrap().to_owned();
        let depth = inner.iter().filter(|part| *part != "mod").count();
        let text = code_of(&file).replace(&"super::".repeat(depth), "crate::");
        let used = text.split("crate::").skip(1).flat_map(first_names);
        names.entry(module.clone()).or_default().extend(used.map(str::to_owned));
        *code.entry(module).or_default() += &text;
    }
    // The root passes on some of its modules' names.
    let root_code = code_of(root);
    let exports: Vec<_> = root_code.split("pub use ").skip(1).map(|export| export.split(';').next().unwrap()).collect();
    let home = |name: &String| {
        let exporter = |export: &&str| {
            let module = words(export).find(|word| *word != "self")?;
            let defines = |kind: &&str| code[module].contains(&format!("pub {kind} {name} "));
            let is_in_glob = export.ends_with('*') && ["struct", "enum", "type"].iter().any(defines);
            (is_in_glob || words(export).any(|word| word == name)).then(|| module.to_owned())
        };
        if code.contains_key(name) { Some(name.clone()) } else { exports.iter().find_map(exporter) }
    };
    let others = |(module, names): (&String, &Vec<String>)| {
        (module.clone(), names.iter().filter_map(home).filter(|other| other != module).collect())
    };
    names.iter().map(others).collect()
}

/// What is left after taking away, again and again, each module that uses none of the rest or that none of them uses.
fn in_cycles(mut uses: Uses) -> Uses {
    loop {
        let before = uses.clone();
        let is_used = |module: &String| before.values().any(|used| used.contains(module));
        uses.values_mut().for_each(|used| used.retain(|module| before.contains_key(module)));
        uses.retain(|module, used| !used.is_empty() && is_used(module));
        if uses == before {
            return uses;
        }
    }
}

#[test]
fn no_crate_has_a_cycle_between_its_modules() {
    for root in ["/src/shim/lib.rs", "/src/report/lib.rs", "/src/cli/main.rs"] {
        assert_eq!(in_cycles(uses_in(&source(root))), Uses::new(), "{root}");
    }
}

#[test]
fn the_library_keeps_to_the_layers_that_its_root_lists() {
    let root = source("/src/shim/lib.rs");
    let (text, uses) = (fs::read_to_string(&root).unwrap(), uses_in(&root));
    let rows = text.lines().filter_map(|line| line.strip_prefix("//!  ")?.split("  ").next());
    let layers: BTreeMap<_, _> = rows.zip(0..).flat_map(|(row, depth)| row.split(' ').zip([depth; 9])).collect();
    assert!(layers.keys().eq(uses.keys()), "the table in lib.rs must list every module");
    for (module, used) in &uses {
        let upwards: Vec<_> = used.iter().filter(|other| layers[other.as_str()] <= layers[module.as_str()]).collect();
        assert!(upwards.is_empty(), "{module} uses {upwards:?}, which is not below it");
    }
}

#[test]
fn a_cycle_is_found_through_a_list_a_parent_and_the_root() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("b")).unwrap();
    for (file, code) in [
        ("lib.rs", "pub use a::Thing;"),
        ("a.rs", "use crate::{d::{x, c}, b};"),
        ("b/inner.rs", "fn f() { super::super::c::g() }"),
        ("c.rs", "use crate::Thing;"),
        ("d.rs", "// crate::a"),
    ] {
        fs::write(folder.path().join(file), code).unwrap();
    }
    let expected = [("a", "b"), ("b", "c"), ("c", "a")].map(|(user, used)| (user.into(), [used.into()].into()));
    assert_eq!(in_cycles(uses_in(&folder.path().join("lib.rs"))), Uses::from(expected));
}
