//! The variables with which a run's processes start.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result};
use culeak_record::{Process, RUN_VARIABLE, folder};
use culeak_report::{Settings, Suppressions};
use rustix::fs::{Access, access};

use crate::embedded;
use crate::flags::{Flags, this_process};
use crate::records;

/// The processes write no report and keep their statuses.
const KEPT_BACK: [&str; 2] = ["CULEAK_JSON", "CULEAK_ERROR_EXITCODE"];

pub struct Run {
    /// Tells this run's records from the others in the folder.
    pub name: String,
    /// The last part of that name, after those of the runs around it.
    pub own_name: String,
    pub folder: PathBuf,
    pub has_named_folder: bool,
    /// With their modification times, since a name can be used again.
    older_records: HashMap<PathBuf, Option<SystemTime>>,
}

/// A run within a run prints its own report, though the outer one has told its processes not to.
pub fn settings(flags: &Flags) -> Result<(Settings, Suppressions)> {
    let (mut settings, suppressions) = flags.settings()?;
    if outer_run().is_some() && !flags.has("CULEAK_REPORT") {
        settings.report = settings.report.or(Settings::default().report);
    }
    Ok((settings, suppressions))
}

/// Has each Python run the package's `sitecustomize`, which then runs the program's own.
pub fn reach_python(command: &mut Command) -> Result<()> {
    let ours = embedded::python_package()?.join("_startup");
    let theirs = env::var_os("PYTHONPATH").filter(|folders| !folders.is_empty());
    let theirs = theirs.iter().flat_map(env::split_paths).filter(|folder| *folder != ours);
    command.env("PYTHONPATH", env::join_paths([ours.clone()].into_iter().chain(theirs))?);
    Ok(())
}

fn outer_run() -> Option<String> {
    env::var(RUN_VARIABLE).ok().filter(|name| !name.is_empty())
}

impl Run {
    pub fn new(settings: &Settings) -> Result<Self> {
        let process = this_process();
        let folder = path::absolute(records::home(settings))?;
        let made = if settings.dir.is_some() { fs::create_dir_all(&folder) } else { folder::prepare_default(&folder) };
        made.and_then(|()| Ok(access(&folder, Access::WRITE_OK)?)).with_context(|| cannot_keep_records(&folder))?;
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
        let own_name = format!("{}.{}.{now}", process.host, process.pid);
        let name = format!("{}{own_name}/", outer_run().unwrap_or_default());
        let older_records =
            folder::records(&folder).unwrap_or_default().into_iter().map(|path| (path.clone(), modified(&path)));
        let older_records = older_records.collect();
        Ok(Self { name, own_name, folder, has_named_folder: settings.dir.is_some(), older_records })
    }

    pub fn prepare(&self, command: &mut Command, flags: &Flags, settings: &Settings) {
        command.envs(flags.vars.iter().cloned());
        command.env(RUN_VARIABLE, &self.name).env("CULEAK_REPORT", "none").env("CULEAK_DIR", literal(&self.folder));
        for variable in KEPT_BACK {
            command.env_remove(variable);
        }
        // It may be a pipe, which `run` has emptied, and a process may start in another folder.
        let suppressions = settings.suppressions.as_ref().map(|name| name.expand(&this_process()));
        match suppressions.and_then(|path| fs::canonicalize(path).ok()).filter(|path| path.is_file()) {
            Some(path) => command.env("CULEAK_SUPPRESSIONS", literal(&path)),
            None => command.env_remove("CULEAK_SUPPRESSIONS"),
        };
        if settings.holders {
            // The one spelling that `sitecustomize` knows.
            command.env("CULEAK_HOLDERS", "1");
        }
    }

    pub fn includes(&self, process: &Process) -> bool {
        process.run.as_ref().is_some_and(|name| name.starts_with(&self.name))
    }

    pub fn was_there_before(&self, record: &Path) -> bool {
        self.older_records.get(record).is_some_and(|&time| time == modified(record))
    }
}

pub fn cannot_keep_records(folder: &Path) -> String {
    format!("cannot keep records in {}; --dir names another folder", folder.display())
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

/// A file name in which nothing is left to expand.
fn literal(path: &Path) -> OsString {
    OsString::from_vec(path.as_os_str().as_bytes().split(|&byte| byte == b'%').collect::<Vec<_>>().join(&b"%%"[..]))
}
