//! `culeak lib`: where it puts the library, and what that library needs and exports.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Command;

use crate::harness::{Sandbox, assert_contains, source, succeed};

#[test]
fn lib_unpacks_one_private_file_however_many_ask_at_once() {
    let sandbox = Sandbox::new();
    let askers: Vec<_> = (0..48).map(|_| sandbox.start(sandbox.culeak_command().arg("lib"))).collect();
    let answers: Vec<_> = askers.into_iter().map(|asker| asker.wait().success().stdout).collect();
    assert!(answers.iter().all(|answer| *answer == answers[0]));

    let path = Path::new(answers[0].trim_end());
    assert!(path.is_absolute() && path.ends_with("libshim.so"));
    assert!(fs::read(path).unwrap() == fs::read(culeak_built::path!("libshim.so")).unwrap());
    let folder = path.parent().unwrap();
    assert_eq!((folder.metadata().unwrap().mode() & 0o077, folder.read_dir().unwrap().count()), (0, 1));

    let inode = path.metadata().unwrap().ino();
    sandbox.culeak(&["lib"]).success();
    assert_eq!(path.metadata().unwrap().ino(), inode);
}

#[test]
fn lib_avoids_a_cache_that_cannot_be_preloaded_from_or_that_others_can_write() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("open/culeak")).unwrap();
    fs::set_permissions(sandbox.path("open/culeak"), Permissions::from_mode(0o777)).unwrap();
    fs::write(sandbox.path("file"), "").unwrap();
    for cache in ["my cache", "a:b", "open", "file"] {
        let output = sandbox.output(sandbox.culeak_command().arg("lib").env("XDG_CACHE_HOME", sandbox.path(cache)));
        assert!(Path::new(output.success().stdout.trim_end()).starts_with(sandbox.path("tmp")), "{cache}");
    }
}

#[test]
fn lib_says_what_to_set_when_no_folder_will_do() {
    let sandbox = Sandbox::new();
    let spaced = ["XDG_CACHE_HOME", "TMPDIR"].map(|name| (name, sandbox.path("my files")));
    let output = sandbox.output(sandbox.culeak_command().arg("lib").envs(spaced));
    assert!(output.status != 0 && output.stdout.is_empty());
    assert_contains(&output.stderr, "set XDG_CACHE_HOME");
    assert_contains(&output.stderr, "a space or a colon");
}

#[test]
fn an_upgrade_leaves_the_earlier_library_alone() {
    let sandbox = Sandbox::new();
    let (mut upgrade, digest) = (fs::read(env!("CARGO_BIN_EXE_culeak")).unwrap(), env!("BUILT_DIGEST").as_bytes());
    // Another build differs in the digest of what it carries.
    for start in (0..upgrade.len()).filter(|&at| upgrade[at] == digest[0]).collect::<Vec<_>>() {
        upgrade[start] ^= u8::from(upgrade[start..].starts_with(digest));
    }
    fs::write(sandbox.path("bytes"), upgrade).unwrap();
    // A file that this process has written may still be open in another test's child, and then cannot be run.
    sandbox.output(sandbox.command("install").args(["bytes", "upgrade"])).success();

    let earlier = sandbox.culeak(&["lib"]).success().stdout;
    let identity = || fs::metadata(earlier.trim_end()).map(|file| (file.ino(), file.modified().unwrap())).unwrap();
    let before = identity();
    let later = sandbox.output(sandbox.command(sandbox.path("upgrade")).arg("lib")).success().stdout;
    assert!(later != earlier && Path::new(later.trim_end()).is_file(), "{later}");
    assert_eq!(identity(), before);
}

#[test]
fn lib_avoids_a_cache_that_cannot_be_written_even_by_root() {
    let sandbox = Sandbox::new();
    let output = sandbox.output(sandbox.culeak_command().arg("lib").env("XDG_CACHE_HOME", "/proc/self"));
    assert!(Path::new(output.success().stdout.trim_end()).starts_with(sandbox.path("tmp")));
}

#[test]
fn the_library_needs_only_glibc_and_libgcc_and_exports_only_its_own() {
    succeed(Command::new(source("/scripts/check-library")).arg(culeak_built::path!("libshim.so")));
}
