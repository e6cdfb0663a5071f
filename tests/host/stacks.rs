//! Native frames: their order, names, files and lines.

use std::fs;
use std::process::Command;

use crate::harness::{Process, Program, Sandbox, assert_contains, compile, file_and_line, succeed};

#[track_caller]
fn check_frames(process: &Process) {
    let site = process.site("device", "@inlined");
    let inlined = site.depth_of("@inlined");
    assert_eq!([site.depth_of("@method"), site.depth_of("@main")], [inlined + 1, inlined + 2]);
    assert_contains(site.frame("@inlined").name(), "reserve");
    assert_contains(site.frame("@method").name(), "imaging::Canvas<float>::resize");
    assert_eq!((site.frame("@main").name(), site.frame("@main").language.as_str()), ("main", "native"));

    let deep = process.site("device", "@bottom");
    assert_eq!(deep.stack.iter().filter(|frame| frame.is_at("@recursion")).count(), 60);
    assert_eq!(deep.depth_of("@descend"), deep.depth_of("@bottom") + 61);
}

#[test]
fn frames_are_whole_demangled_and_in_order_however_the_program_was_built() {
    for flags in [&["-O0"][..], &["-O1", "-fomit-frame-pointer"], &["-gdwarf-4", "-no-pie"], &["-gz"]] {
        check_frames(&Program::with_flags("frames.cpp", flags).run());
    }
}

#[test]
#[cfg(target_arch = "aarch64")]
fn frames_are_whole_when_return_addresses_are_signed() {
    for flags in ["-mbranch-protection=standard", "-mbranch-protection=pac-ret+leaf+b-key"] {
        check_frames(&Program::with_flags("frames.cpp", &[flags]).run());
    }
}

#[test]
fn the_librarys_own_frames_are_left_out() {
    let run = Program::new("frames.cpp").run();
    let modules = run.sites.iter().flat_map(|site| &site.stack).filter_map(|frame| frame.module.as_deref());
    assert_eq!(modules.filter(|module| module.contains("libshim")).count(), 0);
}

#[test]
fn lines_come_from_a_separate_debug_file() {
    let folder = Sandbox::new();
    fs::copy(compile("frames.cpp", &[]), folder.path("frames")).unwrap();
    let objcopy = std::env::var("TEST_OBJCOPY").unwrap_or("objcopy".into());
    let edit = |args: &[&str]| succeed(Command::new(&objcopy).current_dir(folder.path("")).args(args));
    edit(&["--only-keep-debug", "frames", "frames.debug"]);
    edit(&["--strip-all", "--add-gnu-debuglink=frames.debug", "frames"]);
    check_frames(&Program::at(folder.path("frames")).run());
}

#[test]
fn without_debug_information_symbols_name_the_functions() {
    let run = Program::with_flags("missing_free.c", &["-g0"]).run();
    let weights = run.sites.iter().find(|site| site.functions("native").contains(&"load_model")).unwrap();
    assert_eq!(weights.stack.iter().find(|frame| frame.name() == "main").unwrap().line, None);
    assert_contains(&run.stderr, "load_model");
}

#[test]
fn a_stripped_program_is_given_by_module_and_offset() {
    let run = Program::with_flags("missing_free.c", &["-s"]).run();
    for site in &run.sites {
        assert!(site.stack[0].module.as_ref().unwrap().ends_with("missing_free"), "{site:#?}");
        assert_eq!(site.stack[0].line, None);
    }
    assert_eq!(run.findings_of("leak").len(), 3);
    assert_contains(&run.stderr, "missing_free+0x");
}

#[test]
fn a_cut_stack_keeps_its_innermost_frames_and_says_so() {
    let run = Program::new("frames.cpp").env("CULEAK_DEPTH", "8").run();
    let deep = run.site("device", "@bottom");
    assert!(deep.stack.len() <= 9 && deep.passes("@recursion") && !deep.passes("@descend"), "{deep:#?}");
    assert_contains(&run.stderr, &file_and_line("frames.cpp", "@bottom"));
    assert_contains(&run.stderr, "cut");
}
