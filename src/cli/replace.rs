//! Writing a file so that whoever reads it meanwhile sees the old one or the new one, whole.

use std::fs::{self, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path};

use anyhow::{Context, Result};
use culeak_report::output::{self, Contents};

use crate::flags::this_process;

/// A new file gets `mode`, less the umask. A device or a pipe is written to as it is.
pub fn replace(path: &Path, mode: u32, contents: impl Contents) -> Result<()> {
    let written = if output::is_stream(path) {
        output::write_file(path, &this_process(), contents).map(drop)
    } else {
        replace_file(path, mode, contents)
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn replace_file(path: &Path, mode: u32, contents: impl Contents) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    let folder = path.with_file_name("");
    fs::create_dir_all(&folder)?;
    let file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    if let Ok(older) = fs::metadata(&path) {
        file.as_file().set_permissions(older.permissions())?;
    }
    let mut out = BufWriter::new(file.as_file());
    contents(&mut out).and_then(|()| out.flush())?;
    drop(out);
    Ok(file.persist(path).map(drop)?)
}
