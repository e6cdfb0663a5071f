//! The source text of a frame, where the file is still the one that ran.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use culeak_record::secrets::Masker;
use culeak_record::{Process, Snapshot};

use crate::tally::group_by;
use crate::words::{MIB, inert, shorten};
use crate::{Location, Owner};

const MOST_BYTES: u64 = 32 * MIB;
const MOST_CHARACTERS: usize = 160;
/// As many as any format shows on either side of one of the user's lines.
pub const LINES_AROUND: u32 = 2;

pub fn line(location: &Location, process: &Process) -> Option<String> {
    lines(location, process, &BTreeSet::from([location.line?])).into_values().next()
}

/// The lines that a report on the record may quote, and that it does not hold yet.
pub fn for_record(locations: &[Arc<Location>], snapshot: &Snapshot) -> BTreeMap<String, BTreeMap<u32, String>> {
    let with_lines = locations.iter().filter(|location| location.line.is_some());
    let mut sources = BTreeMap::new();
    for in_file in group_by(with_lines, |location| location.file.clone()) {
        let (first, mut numbers) = (in_file[0], BTreeSet::new());
        for location in &in_file {
            let (line, around) =
                (location.line.unwrap_or(0), if location.owner == Owner::User { LINES_AROUND } else { 0 });
            numbers.extend(line.saturating_sub(around)..=line.saturating_add(around));
        }
        if let Some(held) = snapshot.names.sources.get(first.file()) {
            numbers.retain(|number| !held.contains_key(number));
        }
        sources.insert(first.file().to_owned(), lines(first, &snapshot.process, &numbers));
    }
    sources
}

/// Those of these lines of the location's file that are not blank.
fn lines(location: &Location, process: &Process, numbers: &BTreeSet<u32>) -> BTreeMap<u32, String> {
    let (Some(file), Some(&last)) = (open_if_unchanged(location, process), numbers.last()) else {
        return BTreeMap::new();
    };
    let (masker, all) = (Masker::new(), BufReader::new(file.take(MOST_BYTES)).split(b'\n').map_while(Result::ok));
    let for_display = |line: &[u8]| {
        let text = String::from_utf8_lossy(line).trim_start_matches('\u{feff}').trim_end().replace('\t', "    ");
        inert(&shorten(&masker.code(&text), MOST_CHARACTERS))
    };
    let wanted = (1..=last).zip(all).filter(|(number, _)| numbers.contains(number));
    wanted.map(|(number, line)| (number, for_display(&line))).filter(|(_, text)| !text.is_empty()).collect()
}

fn open_if_unchanged(location: &Location, process: &Process) -> Option<File> {
    let path = Path::new(&process.directory).join(location.file.as_deref()?);
    let read_at = location.built_at.map_or(process.started_at, |built_at| built_at.min(process.started_at));
    let metadata = fs::metadata(&path).ok()?;
    let is_unchanged =
        metadata.is_file() && metadata.modified().ok()? <= SystemTime::UNIX_EPOCH + Duration::from_nanos(read_at);
    if is_unchanged { File::open(path).ok() } else { None }
}
