//! The source text of a frame, where the file is still the one that ran.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use culeak_record::{Process, secrets};

use crate::Location;
use crate::words::{MIB, inert, shorten};

const MOST_BYTES: u64 = 32 * MIB;
const MOST_CHARACTERS: usize = 160;

pub fn line(location: &Location, process: &Process) -> Option<String> {
    let path = Path::new(&process.directory).join(location.file.as_deref()?);
    let read_at = location.built_at.map_or(process.started_at, |built_at| built_at.min(process.started_at));
    let metadata = fs::metadata(&path).ok()?;
    if !metadata.is_file() || metadata.modified().ok()? > SystemTime::UNIX_EPOCH + Duration::from_nanos(read_at) {
        return None;
    }
    let mut lines = BufReader::new(File::open(path).ok()?.take(MOST_BYTES)).split(b'\n');
    let line = lines.nth(location.line?.checked_sub(1)? as usize)?.ok()?;
    let text = String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_end().replace('\t', "    ");
    Some(inert(&shorten(&secrets::mask_code(&text), MOST_CHARACTERS))).filter(|text| !text.is_empty())
}
