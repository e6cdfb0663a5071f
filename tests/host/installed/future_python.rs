//! A Python from the future: a copy of a recent one, with another version number and perhaps other offsets.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{array, fs};

use super::paths;
use super::python::check_native_only;
use crate::harness::{Program, succeed};

/// The start of `_Py_DebugOffsets`, which the interpreter itself never reads.
type Table = [u64; 128];

/// The newest free-threaded Python, and the newest with the GIL.
pub fn newest() -> [PathBuf; 2] {
    paths("TEST_FRAME_PYTHONS").last_chunk().expect("two Pythons from 3.13 on").clone()
}

/// Calls itself 3.99. The interpreter must be linked into the executable, as conda-forge's is.
pub fn renumbered(python: &Path, change: impl Fn(&mut Table)) -> Program {
    let answer = Command::new(python).arg("--version").output().unwrap().stdout;
    let version = String::from_utf8(answer).unwrap().replace("Python ", "").replace('\n', "\0");
    let mut bytes = fs::read(python).unwrap();

    let start = position(&bytes, version.as_bytes());
    bytes[start..][..4].copy_from_slice(b"3.99");
    // Its code has the cookie too, without the version after it.
    let start = bytes.windows(16).position(|at| at.starts_with(b"xdebugpy") && at[11..] == [3, 0, 0, 0, 0]).unwrap();
    let words = bytes[start..].as_chunks_mut::<8>().0;
    let mut table: Table = array::from_fn(|index| u64::from_le_bytes(words[index]));
    change(&mut table);
    words[..table.len()].copy_from_slice(&table.map(u64::to_le_bytes));

    let mut hasher = DefaultHasher::new();
    (python, &version, table).hash(&mut hasher);
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("python-{:016x}", hasher.finish()));
    install(&bytes, &copy);
    let home = python.parent().unwrap().parent().unwrap();
    Program::at(copy).env("PYTHONHOME", home).arg("-B")
}

/// Through another process, since a file that this one has written may be open in a child, and then cannot be run.
fn install(bytes: &[u8], program: &Path) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap();
    if !program.exists() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        succeed(Command::new("install").arg(file.path()).arg(program));
    }
}

#[track_caller]
fn position<T: PartialEq>(all: &[T], part: &[T]) -> usize {
    all.windows(part.len()).position(|window| window == part).expect("the newest Python has changed")
}

#[test]
#[ignore = "needs Python"]
fn a_python_whose_layout_has_changed_gives_native_frames_and_one_note() {
    const THREAD: &[u64] = &[0, 8, 16, 72];
    const FRAME: &[u64] = &[8, 0, 56, 80];
    const CODE: &[u64] = &[112, 120, 128, 136];
    let changes: [(&[u64], &[u64]); 7] = [
        // These no longer look like their sections.
        (THREAD, &[8, 0, 16, 72]),
        (CODE, &[112, 136, 128, 120]),
        // These do, but lead to the interpreter's counters, to a frame's function, and to other objects.
        (THREAD, &[0, 8, 16, 48]),
        (FRAME, &[0, 8, 56, 80]),
        (FRAME, &[8, 0, 16, 80]),
        (CODE, &[96, 104, 112, 136]),
        (CODE, &[112, 120, 128, 104]),
    ];
    let [_, with_gil] = newest();
    for (offsets, wrong) in changes {
        println!("with {wrong:?} for {offsets:?}");
        check_native_only(renumbered(&with_gil, |table| {
            let start = position(table, offsets);
            table[start..][..wrong.len()].copy_from_slice(wrong);
        }));
    }
}
