//! Unpacks the files that the build put inside this command.
//!
//! Their folder is named after their content and a file is never replaced, so any number of processes can unpack at
//! once, and an upgrade leaves alone what a running job has loaded.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, path};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::geteuid;

/// The absolute path of a `libshim.so` that is ready to preload.
pub fn shim() -> Result<PathBuf> {
    unpack("libshim.so", |_| Ok(culeak_built::bytes!("libshim.so")))
}

/// The folder of the Python package. Its place marks its frames as an installed package's.
pub fn python_package() -> Result<PathBuf> {
    const FILES: &[(&str, &str)] = &include!(env!("BUILT_PYTHON_FILES"));
    with_folder("the Python package", |folder| {
        let package = folder.join("site-packages/culeak");
        FILES.iter().try_for_each(|(name, text)| write_once(&package.join(name), |_| Ok(text)))?;
        Ok(package)
    })
}

/// Writes the file unless it is there already, and returns its path. `content` is given the folder that it goes in.
pub fn unpack<C: AsRef<[u8]>>(name: &str, content: impl Fn(&Path) -> Result<C>) -> Result<PathBuf> {
    with_folder(name, |folder| write_once(&folder.join(name), &content).map(|()| folder.join(name)))
}

/// Tries each place for this build's folder.
fn with_folder(name: &str, fill: impl Fn(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
    let mut refusals = String::new();
    for root in roots() {
        match claim(&root).and_then(|root| fill(&root.join(folder_name()))) {
            Ok(path) => return Ok(path),
            Err(error) => refusals += &format!("\n  {}: {error:#}", root.display()),
        }
    }
    bail!("found no place for {name}; set XDG_CACHE_HOME to a folder of yours that programs can run from{refusals}")
}

/// Changes with any of the files: those of `build.rs`, and the libraries.
fn folder_name() -> String {
    let libraries = [
        culeak_built::digest!("libshim.so"),
        culeak_built::digest!("libculeak_sim.so"),
        culeak_built::digest!("libculeak_sim_libraries.so"),
    ];
    format!("{}{:016x}", env!("BUILT_DIGEST"), libraries.into_iter().fold(0, u64::wrapping_add))
}

fn roots() -> impl Iterator<Item = PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    let temporary = env::temp_dir().join(format!("culeak-lib-{}", geteuid().as_raw()));
    cache.map(|cache| cache.join("culeak")).into_iter().chain([temporary])
}

fn write_once<C: AsRef<[u8]>>(path: &Path, content: impl Fn(&Path) -> Result<C>) -> Result<()> {
    if !path.exists() {
        let folder = path.parent().context("the file has no folder")?;
        make_private(folder)?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o500)).tempfile_in(folder)?;
        file.write_all(content(folder)?.as_ref())?;
        file.as_file().sync_all()?;
        // Closed before it gets its name, because a program that is open for writing cannot be run.
        match file.into_temp_path().persist_noclobber(path) {
            Err(refusal) if refusal.error.kind() != ErrorKind::AlreadyExists => return Err(refusal.error.into()),
            _ => {}
        }
    }
    Ok(())
}

/// Makes sure that the loader can use `root`, and that nobody else can put code there.
fn claim(root: &Path) -> Result<PathBuf> {
    let root = path::absolute(root)?;
    ensure!(!root.to_string_lossy().contains([' ', ':']), "LD_PRELOAD cannot name a path with a space or a colon");
    make_private(&root)?;
    let found = fs::symlink_metadata(&root)?;
    ensure!(found.is_dir() && found.uid() == geteuid().as_raw(), "it is not a folder that you own");
    ensure!(found.mode() & 0o022 == 0, "others can write to it");
    ensure!(!statvfs(&root)?.f_flag.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");
    Ok(root)
}

fn make_private(folder: &Path) -> Result<()> {
    Ok(DirBuilder::new().recursive(true).mode(0o700).create(folder)?)
}
