//! Finding the records that a command is about.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use culeak_record::{Process, folder};
use culeak_report::Settings;

use crate::flags::this_process;

/// The files among `paths` and the records in its folders, each once. With no path, those of the latest run.
pub fn find(paths: &[PathBuf], settings: &Settings) -> Result<Vec<PathBuf>> {
    if paths.is_empty() {
        let named = settings.dir.as_ref().map(|name| name.expand(&this_process()));
        return latest_run(&named.unwrap_or_else(folder::default_path));
    }
    let mut records = Vec::new();
    for path in paths {
        let metadata = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
        records.extend(if metadata.is_dir() { in_folder(path)? } else { vec![path.clone()] });
    }
    let mut seen = HashSet::new();
    records.retain(|path| seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.clone())));
    Ok(records)
}

fn in_folder(path: &Path) -> Result<Vec<PathBuf>> {
    let records = if path.exists() { folder::records(path) } else { Ok(Vec::new()) };
    let records = records.with_context(|| format!("cannot list {}", path.display()))?;
    ensure!(
        !records.is_empty(),
        "no records in {}: a program leaves one once it uses CUDA under LD_PRELOAD=$(culeak lib)",
        path.display()
    );
    Ok(records)
}

/// The newest record, with those of its process's parent, children and fellow ranks.
fn latest_run(folder: &Path) -> Result<Vec<PathBuf>> {
    let readable = in_folder(folder)?.into_iter().filter_map(|path| Some((culeak_record::peek(&path).ok()?.0, path)));
    let mut others: Vec<(Process, PathBuf)> = readable.collect();
    if others.is_empty() {
        bail!("none of the records in {0} can be read: culeak report {0} says why", folder.display());
    }
    let mut run = vec![others.remove(0)];
    while let Some(index) = others.iter().position(|(other, _)| belongs(other, &run)) {
        run.push(others.remove(index));
    }
    Ok(run.into_iter().map(|(_, path)| path).collect())
}

fn belongs(other: &Process, run: &[(Process, PathBuf)]) -> bool {
    let members = || run.iter().map(|(member, _)| member);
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
