//! Finds the records of a run that has ended, and those that should be there and are not.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use culeak_record::copies::Destination;
use culeak_record::roll::Signature;
use culeak_record::{Process, State, folder};

use super::endings::Endings;
use super::environment::Run;
use crate::complain;
use crate::known::Known;

pub struct Collected {
    pub records: Vec<Known>,
    /// A line for each record that is missing or cannot be read.
    pub lost: Vec<String>,
    /// Those of them for which the folder has no file, and which a later report would not miss.
    pub vanished: Vec<String>,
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
    let (mut lost, mut vanished) = (Vec::new(), Vec::new());
    for signature in signatures.iter().filter(|&one| !found.contains(&Signature { record: None, ..one.clone() })) {
        match read_where_signed(signature) {
            Ok(record) => records.push(record),
            Err(cause) => {
                // Its file may be there, and must not count a second time.
                let files = unreadable.extract_if(|path, _| is_named_after(path, signature.pid)).count();
                let line = format!("pid {} on {}: {cause}", signature.pid, signature.host);
                vanished.extend((files == 0).then(|| line.clone()));
                lost.push(line);
            }
        }
    }
    // A process that could not sign, as from a container with a network of its own, shows only by its file.
    let unsigned = unreadable.iter().filter(|_| run.has_named_folder);
    lost.extend(unsigned.map(|(path, error)| format!("cannot read {}: {error}", path.display())));
    lost.sort();
    Collected { records, lost, vanished }
}

impl Collected {
    /// Takes in the record that a descendant was seen to keep, if that had lost the run's variables and so did not sign.
    pub fn adopt(&mut self, path: &Path, signatures: &[Signature]) {
        let known = self.records.iter().map(|record| record.process.pid);
        if known.chain(signatures.iter().map(|one| one.pid)).any(|pid| is_named_after(path, pid)) {
            return;
        }
        match culeak_record::peek(path) {
            Ok((process, state)) => self.records.push(Known { path: path.to_owned(), process, state }),
            Err(error) => self.lost.push(format!("cannot read {}: {error}", path.display())),
        }
    }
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
pub fn finish(record: &mut Known, run: &Run, endings: &Endings) {
    let Known { path, process, state } = record;
    let is_here = process.host == Process::this_host();
    let original = process.original.as_deref().map(Path::new).filter(|original| is_here && original.is_file());
    if is_here
        && *state == State::Killed(None)
        && let Some(ending) = endings.of(process)
    {
        let file = original.unwrap_or(path);
        let seconds = match ending.at {
            Some(at) => at.saturating_sub(process.started_at) as f64 * 1e-9,
            None => culeak_record::open_totals(file).map_or(0.0, |record| record.seconds),
        };
        // Without this, the report says that the end was abrupt.
        let _ = culeak_record::set_ending(file, ending.state, seconds);
    }
    let Some(original) = original.filter(|_| state.has_ended()) else { return };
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
