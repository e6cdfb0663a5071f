//! Our unwinder against libgcc's, by way of the `backtrace` crate, on random chains of frames that a C compiler made.

use std::cell::RefCell;
use std::ffi::CString;
use std::ops::ControlFlow::Continue;
use std::process::Command;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{End, Registers, Unwinder};

type Shape = extern "C" fn(extern "C" fn());

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/programs/hazards/frame_shapes.c");
const BUILDS: [&str; 3] =
    ["-DBUILD=0 -O0", "-DBUILD=1 -O2 -fomit-frame-pointer", "-DBUILD=2 -Os -fno-omit-frame-pointer"];
const DEPTH: usize = 1024;

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| BUILDS.into_iter().flat_map(build).collect());

thread_local! {
    static AHEAD: RefCell<Vec<Shape>> = RefCell::default();
    static UNWINDER: RefCell<Unwinder> = RefCell::default();
    static SEEN: RefCell<Option<Seen>> = RefCell::default();
}

/// Each frame is its return address and its stack pointer.
struct Seen {
    ours: Vec<(usize, usize)>,
    reference: Vec<(usize, usize)>,
    end: End,
    fingerprint: Option<u64>,
}

fn build(flags: &str) -> [Shape; 8] {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("shapes.so");
    let compiler = std::env::var("TEST_CC").unwrap_or("cc".into());
    let mut words = compiler.split_whitespace().chain(flags.split(' '));
    let mut command = Command::new(words.next().unwrap());
    assert!(command.args(words).args(["-shared", "-fPIC", SOURCE, "-o"]).arg(&library).status().unwrap().success());
    let path = CString::new(library.as_os_str().as_encoded_bytes()).unwrap();
    // SAFETY: the library has no constructor and is never closed, and `shapes` is such an array.
    unsafe { *libc::dlsym(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), c"shapes".as_ptr()).cast() }
}

extern "C" fn descend() {
    match AHEAD.with_borrow_mut(Vec::pop) {
        Some(shape) => shape(descend),
        None => SEEN.set(Some(UNWINDER.with_borrow_mut(look))),
    }
}

#[inline(never)]
fn look(unwinder: &mut Unwinder) -> Seen {
    let (start, mut ours, mut reference) = (Registers::here(), Vec::new(), Vec::new());
    unwinder.code_map();
    let end = unwinder.walk_and_learn(start, |frame| {
        ours.push((frame.address + 1, frame.sp));
        Continue(())
    });
    backtrace::trace(|frame| {
        reference.push((frame.ip() as usize, frame.sp() as usize));
        true
    });
    // The two begin at different points of this function.
    [&mut ours, &mut reference].into_iter().for_each(|frames| frames.retain(|&(pc, sp)| pc != 0 && sp > start.sp));
    Seen { ours, reference, end, fingerprint: unwinder.fingerprint(start, DEPTH, 0) }
}

fn seen_through(chain: &[usize]) -> Seen {
    AHEAD.set(chain.iter().map(|&shape| SHAPES[shape]).collect());
    crate::loader::modules::refresh();
    descend();
    SEEN.take().unwrap()
}

fn chains() -> impl Strategy<Value = Vec<usize>> {
    // On Arm a signal's frame, the last shape, is left to libgcc.
    let shapes = if cfg!(target_arch = "aarch64") { 7_usize } else { 8 };
    prop::collection::vec((0..BUILDS.len(), 0..shapes).prop_map(|(build, shape)| 8 * build + shape), 0..20)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_frame_is_the_one_that_libgcc_finds(chain in chains()) {
        let Seen { ours, reference, end, .. } = seen_through(&chain);
        prop_assert_eq!(end, End::Outermost);
        prop_assert!(ours.len() > chain.len());
        prop_assert_eq!(ours.len(), reference.len());
        for (ours, reference) in ours.into_iter().zip(reference) {
            // Where a signal came, we name the interrupted instruction rather than the one before it.
            prop_assert!(ours == reference || ours == (reference.0 + 1, reference.1), "{ours:x?} for {reference:x?}");
        }
    }

    #[test]
    fn fingerprints_are_equal_only_for_equal_stacks(first in chains(), second in chains()) {
        let [once, other, again] = [&first, &second, &first].map(|chain| seen_through(chain).fingerprint.unwrap());
        prop_assert_eq!(once, again);
        prop_assert_eq!(once == other, first == second);
    }
}
