//! These compile a small C library, and look up an address inside it.

use std::fs;
use std::path::Path;
use std::process::Command;

use culeak_record::ModuleId;
use object::{Object, ObjectSymbol};

use super::*;

const SOURCE: &str = "void sink(void);
static inline __attribute__((always_inline)) void inner(void) { sink(); sink(); sink(); sink(); sink(); sink(); }
void outer(void) { inner(); }
";

fn run(folder: &Path, command: &str) {
    assert!(Command::new("sh").args(["-c", command]).current_dir(folder).status().unwrap().success(), "{command}");
}

/// The module, and the middle of `outer`.
fn build(folder: &Path, flags: &str, then: &str) -> (Module, u64) {
    fs::write(folder.join("a.c"), SOURCE).unwrap();
    run(folder, &format!("cc -shared -fPIC -g {flags} a.c -o liba.so && {then}"));
    let path = folder.join("liba.so");
    let contents = fs::read(&path).unwrap();
    let elf = object::File::parse(&*contents).unwrap();
    let outer = elf.dynamic_symbols().find(|symbol| symbol.name() == Ok("outer")).unwrap();
    let modified = fs::metadata(&path).unwrap().modified().unwrap().duration_since(std::time::UNIX_EPOCH).unwrap();
    let module = Module {
        path: path.to_str().unwrap().into(),
        build_id: elf.build_id().unwrap().map(|id| id.iter().map(|byte| format!("{byte:02x}")).collect()),
        stamp: Some((contents.len() as u64, modified.as_nanos() as u64)),
        ..Module::default()
    };
    (module, outer.address() + outer.size() / 2)
}

fn look_up((module, offset): &(Module, u64)) -> Vec<(String, Option<u32>)> {
    let frames = vec![Frame::Native { module: Some(ModuleId(0)), offset: *offset }];
    let snapshot = Snapshot { modules: vec![module.clone()], frames, ..Snapshot::default() };
    Symbolizer::default().symbolize(&snapshot).locations.iter().map(|at| (at.function().to_owned(), at.line)).collect()
}

#[test]
fn lines_and_inlined_frames_come_from_the_file_or_its_debug_file() {
    let split = "objcopy --only-keep-debug liba.so a.debug && objcopy -S --add-gnu-debuglink=a.debug liba.so";
    for (flags, then) in [("-gz", "true"), ("-Wl,--build-id", split), ("-Wl,--build-id=none", split)] {
        let folder = tempfile::tempdir().unwrap();
        let frames = look_up(&build(folder.path(), flags, then));
        assert_eq!(frames, [("inner".into(), Some(2)), ("outer".into(), Some(3))], "{flags}");
    }
}

#[test]
fn a_stripped_file_names_only_what_its_symbols_cover() {
    let folder = tempfile::tempdir().unwrap();
    let (module, offset) = build(folder.path(), "", "strip liba.so");
    assert_eq!(look_up(&(module.clone(), offset)), [("outer".into(), None)]);
    assert_eq!(look_up(&(module, offset + 4096)), [(String::new(), None)]);
}

#[test]
fn a_rebuilt_file_gives_no_name_and_no_line() {
    for flags in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let folder = tempfile::tempdir().unwrap();
        let address = build(folder.path(), flags, "true");
        run(folder.path(), &format!("echo 'int more;' >> a.c && cc -shared -fPIC -g {flags} a.c -o liba.so"));
        assert_eq!(look_up(&address), [(String::new(), None)], "{flags}");
    }
}

#[test]
fn an_interpreters_launcher_is_not_the_users_code() {
    let launcher = Module { path: "/home/a/julia-1.12/bin/julia".into(), is_executable: true, ..Module::default() };
    let runtime = Module { is_interpreter: true, ..Module::default() };
    for (modules, owner) in [(vec![launcher.clone(), runtime], Owner::Interpreter), (vec![launcher], Owner::User)] {
        let frames = vec![Frame::Native { module: Some(ModuleId(0)), offset: 1 }];
        let snapshot = Snapshot { modules, frames, ..Snapshot::default() };
        assert_eq!(Symbolizer::default().symbolize(&snapshot).locations[0].owner, owner);
    }
}
