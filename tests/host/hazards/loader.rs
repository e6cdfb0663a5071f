//! The loader answers the program as it would without us.

use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use super::{counts, hazard, library, record_of};
use crate::harness::{MIB, Sandbox, compile_as, shim};

fn preload(libraries: &[&Path]) -> OsString {
    std::env::join_paths(libraries).unwrap()
}

#[test]
fn rtld_next_and_rtld_default_keep_their_meaning_for_every_caller() {
    let copy = |number: u32, needs: &[&str]| {
        library("scopes.c", &[&["-DLIBRARY", &format!("-DNUMBER={number}"), "-Wl,--no-as-needed"], needs].concat())
    };
    let (linked, needed) = (copy(2, &[]), copy(3, &[]));
    let opened = [copy(4, &[needed.to_str().unwrap()]), copy(5, &[]), copy(6, &[]), copy(7, &[])];
    let (ahead, behind) = (copy(8, &[]), copy(9, &[]));
    let with_library = ["-rdynamic", "-Wl,--no-as-needed", linked.to_str().unwrap(), "-Wl,--as-needed"];
    for (flags, others) in [(&with_library[..], &[&*ahead, &behind][..]), (&with_library, &[]), (&[], &[])] {
        let program = hazard("scopes.c", &[&["-DNUMBER=1"], flags].concat());
        let program = opened.iter().fold(program, |program, path| program.arg(path));
        let with_ours = [others.get(..1).unwrap_or_default(), &[shim()], others.get(1..).unwrap_or_default()].concat();
        let [bare, watched] =
            [others, &with_ours].map(|list| program.run_in(Rc::new(Sandbox::new()), Some(&preload(list)), |_, _| {}));
        assert_eq!(watched.stdout, bare.stdout);
        assert_eq!(counts(&watched, "@found").1, bare.stdout.matches("allocated").count() as u64);
    }
}

#[test]
fn runpath_and_origin_are_those_of_the_caller() {
    let outer = compile_as("hazards/runpath.c", "outer.so", &["-shared", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/.."]);
    let [first, second] = [&[][..], &["-DSECOND"]].map(|flags| std::fs::read(library("twin.c", flags)).unwrap());
    let program = hazard("runpath.c", &["-Wl,--enable-new-dtags,-rpath,home"]).file("first.so", first);
    let run =
        program.file("home/outer.so", std::fs::read(outer).unwrap()).file("home/second.so", second).run_unchanged();
    assert_eq!((counts(&run, "@first"), counts(&run, "@second")), ((1, 1), (1, 1)));
}

#[test]
fn a_pending_dlerror_stays() {
    assert_eq!(counts(&hazard("pending_dlerror.c", &[]).run_unchanged(), "@kept"), (1, 1));
}

#[test]
fn cuda_is_found_only_where_it_is() {
    for flags in [&[][..], &["-no-pie"], &["-Wl,-z,now,-z,relro"]] {
        let run = hazard("is_cuda_there.c", flags).run_unchanged();
        assert!(run.stdout.starts_with(&format!("{}weak 0 0\n", "01 ".repeat(24))));
        assert_eq!((run.stderr.as_str(), run.sandbox.list("records")), ("", vec![]));
    }
}

#[test]
fn another_interposer_sees_what_it_saw_before_and_each_call_counts_once() {
    for flags in [&[][..], &["-DOWN_DLSYM", "-Wl,-Bsymbolic"]] {
        let (other, program) = (library("interposer.c", flags), hazard("interposed.c", &[]));
        let run = |list: &[&Path]| program.run_in(Rc::new(Sandbox::new()), Some(&preload(list)), |_, _| {});
        let bare = run(&[&other]);
        for order in [[shim(), &other], [&other, shim()]] {
            let watched = run(&order);
            assert_eq!(watched.stdout, bare.stdout, "{flags:?} {order:?}");
            let found = ["@kept", "@borrowed", "@looked_up"].map(|place| counts(&watched, place));
            // A `dlsym` ahead of ours that finds the real one by `dlvsym` never asks us.
            let is_passed_over = !flags.is_empty() && order[0] == other;
            assert_eq!(found[..2], [(1, 1), (0, 1)], "{flags:?} {order:?}");
            assert!(found[2] == (1, 1) || is_passed_over, "{flags:?} {order:?}");
        }
    }
}

#[test]
fn a_malloc_that_looks_up_the_real_one_can_start() {
    let (other, program) = (library("own_malloc.c", &[]), hazard("interposed.c", &[]));
    for order in [[shim(), &other], [&other, shim()]] {
        let run = program.run_in(Rc::new(Sandbox::new()), Some(&preload(&order)), |_, _| {});
        assert_eq!(counts(&run, "@kept"), (1, 1));
    }
}

#[test]
fn two_versions_of_cufft_each_get_their_own_callers() {
    let [older, newer] = ["-l:libcufft.so.11", "-l:libcufft.so.12"].map(|link| library("cufft_user.c", &[link]));
    for binding in ["now", "lazy", "global", "deep"] {
        let run = hazard("two_cuffts.c", &[]).arg(binding).arg(&older).arg(&newer).run_unchanged();
        let plans = ["@older", "@newer", "@after"].map(|place| run.site("fft_plan", place));
        assert_eq!(plans.map(|site| (site.live_count, site.total_count)), [(0, 1), (1, 1), (0, 1)], "{binding}");
    }
}

#[test]
fn calls_before_our_constructor_are_recorded() {
    let early = library("constructor.c", &[]);
    let run = hazard("loads.c", &["-Wl,--no-as-needed", early.to_str().unwrap()]).run_unchanged();
    assert_eq!((counts(&run, "@kept"), counts(&run, "@held")), ((1, 1), (0, 1)));
    assert_eq!(run.site("device", "@held").total_bytes, MIB);
}

#[test]
fn racy_threads_load_and_unload_libraries_whose_constructors_allocate() {
    let copies = ["-DA", "-DB", "-DC", "-fno-plt"].map(|flag| library("constructor.c", &[flag]));
    let run = copies.iter().fold(hazard("loading_threads.c", &[]), |program, path| program.arg(path)).run();
    assert_eq!(["@kept", "@held", "@between"].map(|place| counts(&run, place)), [(160, 160), (0, 160), (0, 160)]);
    assert_eq!(record_of(&run).sites.iter().filter(|site| site.live.count == 40).count(), copies.len());
}
