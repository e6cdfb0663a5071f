//! The source text of a frame, where the file is still the one that ran.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use culeak_record::secrets::{Syntax, mask_lines};
use culeak_record::{Process, Snapshot};

use crate::Location;
use crate::tally::group_by;
use crate::words::{MIB, inert, shorten};

const MOST_BYTES: u64 = 32 * MIB;
const MOST_CHARACTERS: usize = 160;

pub fn line(location: &Location, process: &Process) -> Option<String> {
    lines(location, process, &BTreeSet::from([location.line?])).into_values().next()
}

/// The lines of these locations that the record does not hold yet.
pub fn for_record<'a>(
    locations: impl Iterator<Item = &'a Location>,
    snapshot: &Snapshot,
) -> BTreeMap<String, BTreeMap<u32, String>> {
    let with_lines = locations.filter(|location| location.line.is_some());
    let mut sources = BTreeMap::new();
    for in_file in group_by(with_lines, |location| location.file.clone()) {
        let first = in_file[0];
        let mut numbers: BTreeSet<u32> = in_file.iter().filter_map(|location| location.line).collect();
        if let Some(held) = snapshot.names.sources.get(first.file()) {
            numbers.retain(|number| !held.contains_key(number));
        }
        sources.insert(first.file().to_owned(), lines(first, &snapshot.process, &numbers));
    }
    sources
}

/// Those of these lines of the location's file that have code on them, masked.
fn lines(location: &Location, process: &Process, numbers: &BTreeSet<u32>) -> BTreeMap<u32, String> {
    let (Some(syntax), Some(&last)) = (Syntax::of(location.file(), location.language), numbers.last()) else {
        return BTreeMap::new();
    };
    let Some(file) = open_if_unchanged(location, process) else { return BTreeMap::new() };
    let (mut reader, mut start) = (BufReader::new(file.take(MOST_BYTES)), Vec::new());
    for _ in 0..last {
        if !matches!(reader.read_until(b'\n', &mut start), Ok(1..)) {
            break;
        }
    }
    let mut lines = mask_lines(&String::from_utf8_lossy(&start), syntax, numbers);
    for text in lines.values_mut() {
        *text = inert(&shorten(&text.replace('\t', "    "), MOST_CHARACTERS));
    }
    lines
}

fn open_if_unchanged(location: &Location, process: &Process) -> Option<File> {
    let path = Path::new(&process.directory).join(location.file.as_deref()?);
    let read_at = location.built_at.map_or(process.started_at, |built_at| built_at.min(process.started_at));
    let metadata = fs::metadata(&path).ok()?;
    let is_unchanged =
        metadata.is_file() && metadata.modified().ok()? <= SystemTime::UNIX_EPOCH + Duration::from_nanos(read_at);
    if is_unchanged { File::open(path).ok() } else { None }
}
