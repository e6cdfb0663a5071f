//! Finds the records of a run that has ended, and those that should be there and are not.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use culeak_record::copies::Destination;
use culeak_record::roll::Signature;
use culeak_record::{Process, State, folder};
use culeak_report::Launch;

use super::environment::Run;
use crate::complain;
use crate::known::Known;

pub struct Collected {
    pub records: Vec<Known>,
    /// A line for each record that is missing or cannot be read.
    pub lost: Vec<String>,
}

pub fn collect(run: &Run, signatures: &[Signature]) -> Collected {
    let (mut records, mut unreadable) = (Vec::new(), HashMap::new());
    for path in folder::records(&run.folder).unwrap_or_default().into_iter().filter(|path| !run.was_there_before(path))
    {
        match culeak_record::peek(&path) {
            Ok((process, state)) if run.includes(&process) => records.push(Known { path, process, state }),
            Ok(_) => {}
            Err(error) => drop(unreadable.insert(path, error)),
        }
    }
    let found: HashSet<Signature> = records.iter().map(|record| Signature::of(&record.process, None)).collect();
    let mut lost = Vec::new();
    for signature in signatures.iter().filter(|&one| !found.contains(&Signature { record: None, ..one.clone() })) {
        match read_where_signed(signature) {
            Ok(record) => records.push(record),
            Err(cause) => {
                // Its file may be there, and must not count a second time.
                unreadable.retain(|path, _| !is_named_after(path, signature.pid));
                lost.push(format!("pid {} on {}: {cause}", signature.pid, signature.host));
            }
        }
    }
    // A process that could not sign, as from a container with a network of its own, shows only by its file.
    let unsigned = unreadable.iter().filter(|_| run.has_named_folder);
    lost.extend(unsigned.map(|(path, error)| format!("cannot read {}: {error}", path.display())));
    lost.sort();
    Collected { records, lost }
}

/// The process may have been given another folder, or have made no copy yet.
fn read_where_signed(signature: &Signature) -> Result<Known, String> {
    let path = PathBuf::from(signature.record.as_ref().ok_or("it began a record that is not in the folder")?);
    match culeak_record::peek(&path) {
        Ok((process, state)) if Signature::of(&process, Some(&path)) == *signature => {
            Ok(Known { path, process, state })
        }
        Ok(_) => Err(format!("{} is now another process's record", path.display())),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}

fn is_named_after(path: &Path, pid: u32) -> bool {
    path.file_stem().is_some_and(|stem| stem.to_string_lossy().split('-').next() == Some(&pid.to_string()))
}

/// Does for the record of a process that has ended what the process had no time for.
pub fn finish(record: &mut Known, run: &Run, launch: &Launch) {
    let Known { path, process, state } = record;
    let is_here = process.host == Process::this_host();
    let original = process.original.as_deref().map(Path::new).filter(|original| is_here && original.is_file());
    if is_here && process.pid == launch.process.pid && *state == State::Killed(None) {
        // Only a parent learns which signal it was. Without that, the report says that the end was abrupt.
        let _ = culeak_record::set_ending(original.unwrap_or(path), launch.state, launch.seconds);
    }
    let Some(original) = original.filter(|_| matches!(state, State::Killed(_) | State::Exited(_))) else { return };
    let earlier_copy = (path != original).then(|| path.clone());
    let mut destination = Destination { folder: run.folder.clone(), pid: process.pid, path: earlier_copy };
    match destination.finish_for(original) {
        Ok(()) => *path = destination.path.unwrap_or_default(),
        Err(error) => {
            complain(&format!("cannot copy {} to {}: {error}", original.display(), run.folder.display()));
            *path = original.to_owned();
        }
    }
}
