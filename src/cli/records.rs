//! Finding the records that a command is about.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, anyhow, bail, ensure};
use culeak_record::{Process, folder};
use culeak_report::Settings;

use crate::flags::this_process;
use crate::known::{Known, in_folder, peek_all};
use crate::pid;

/// Where the library puts records under these settings.
pub fn home(settings: &Settings) -> PathBuf {
    settings.dir.as_ref().map_or_else(folder::default_path, |name| name.expand(&this_process()))
}

/// The files among `paths`, and the records of its folders and pids, each once. With no path, the latest run's.
pub fn find(paths: &[PathBuf], settings: &Settings) -> Result<Vec<PathBuf>> {
    if paths.is_empty() {
        return latest_run(&home(settings));
    }
    let mut records = Vec::new();
    for path in paths {
        if let Some(pid) = path.to_str().and_then(|name| name.trim().parse().ok()).filter(|_| !path.exists()) {
            records.extend(pid::records(pid, &home(settings))?);
            continue;
        }
        let metadata = fs::metadata(path)
            .map_err(|error| anyhow!("cannot read {}: {error}; `culeak list` shows the records", path.display()))?;
        records.extend(if metadata.is_dir() { some_in_folder(path)? } else { vec![path.clone()] });
    }
    let mut seen = HashSet::new();
    records.retain(|path| seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.clone())));
    Ok(records)
}

pub fn none_in(folder: &Path) -> String {
    format!("no records in {}: a program leaves one once it uses CUDA under `culeak run -- PROGRAM`", folder.display())
}

fn some_in_folder(path: &Path) -> Result<Vec<PathBuf>> {
    let records = in_folder(path)?;
    ensure!(!records.is_empty(), none_in(path));
    Ok(records)
}

/// The newest record, with the rest of its `culeak run` or else its process's parent, children and fellow ranks.
fn latest_run(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = some_in_folder(folder)?;
    let mut others = peek_all(paths.clone());
    let readable: HashSet<PathBuf> = others.iter().map(|record| record.path.clone()).collect();
    if others.is_empty() {
        bail!("none of the records in {0} can be read: culeak report {0} says why", folder.display());
    }
    let mut run = vec![others.remove(0)];
    let outermost = |record: &Known| Some(record.process.run.as_ref()?.split('/').next()?.to_owned());
    if let Some(name) = outermost(&run[0]) {
        run.extend(others.extract_if(.., |other| outermost(other).as_ref() == Some(&name)));
    }
    while let Some(index) = others.iter().position(|other| belongs(&other.process, &run)) {
        run.push(others.remove(index));
    }
    // A record that cannot be read does not say whose it is. If it is as new as the run, the run may not pass without it.
    let began =
        UNIX_EPOCH + Duration::from_nanos(run.iter().map(|record| record.process.started_at).min().unwrap_or(0));
    let is_as_new =
        |path: &PathBuf| fs::metadata(path).and_then(|file| file.modified()).is_ok_and(|time| time >= began);
    let unreadable = paths.into_iter().filter(|path| !readable.contains(path) && is_as_new(path));
    Ok(run.into_iter().map(|record| record.path).chain(unreadable).collect())
}

fn belongs(other: &Process, run: &[Known]) -> bool {
    let members = || run.iter().map(|member| &member.process);
    let is_parent =
        |parent: &Process, child: &Process| parent.pid == child.parent_pid && parent.started_at <= child.started_at;
    let is_new_rank =
        other.rank.is_some() && members().all(|member| member.rank.is_some() && member.rank != other.rank);
    members().any(|member| {
        let shares_pids = member.identity.boot == other.identity.boot
            && member.identity.pid_namespace == other.identity.pid_namespace;
        shares_pids
            && (is_parent(member, other)
                || is_parent(other, member)
                || (is_new_rank && member.parent_pid == other.parent_pid))
    })
}
