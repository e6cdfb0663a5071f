//! The report that the library makes inside the program, as that exits.

use std::path::Path;

use culeak_record::Snapshot;

use crate::settings::Destination;
use crate::{Settings, output};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AtExit {
    /// For descriptor 2.
    pub stderr: String,
    /// The status to exit with, in place of 0.
    pub exit_code: Option<i32>,
}

/// Writes the files that the settings name, and returns what is left for the caller to do.
pub fn at_exit(snapshot: Snapshot, _record: Option<&Path>, settings: &Settings) -> AtExit {
    let text = format!("culeak: {} sites\n", snapshot.sites.len());
    let mut stderr = String::new();
    let written = match &settings.report {
        None => Ok(()),
        Some(Destination::Stderr) => {
            stderr = text;
            Ok(())
        }
        Some(Destination::Stdout) => output::write_stdout(text.as_bytes()),
        Some(Destination::File(name)) => {
            output::write_file(&name.expand(&snapshot.process), &snapshot.process, text.as_bytes()).map(drop)
        }
    };
    if let Err(error) = written {
        stderr = format!("culeak: cannot write the report: {error}\n");
    }
    AtExit { stderr, exit_code: None }
}
