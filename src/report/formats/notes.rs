//! What a report says of the recording itself.

use culeak_record::Note;

use crate::words::{counted, number};

/// `None` for a note that limits nothing.
pub fn describe(note: &Note) -> Option<String> {
    Some(match note {
        Note::Python { .. } | Note::Julia { .. } | Note::HoldersSought => return None,
        Note::UnknownPython { version } => {
            format!("the frames of Python {version} cannot be read, so stacks are native only")
        }
        Note::Unwatched { function } => format!("the program obtained {function}, whose calls are not recorded"),
        Note::SiteLimit { limit } => {
            format!("stacks past the first {} were counted together, without frames", number(*limit))
        }
        Note::FileIncomplete { reason } => format!("the record file lacks the later sites: {reason}"),
        Note::Fault { reason } => format!("recording stopped early: {reason}"),
        Note::Damaged { reason } => format!("the record is damaged, and was read as far as it made sense: {reason}"),
        Note::ResetAtExit { contexts } => {
            format!("CULEAK_RESET_AT_EXIT destroyed {}", counted((*contexts).into(), "context"))
        }
        Note::HoldersUnavailable => {
            "no holders were sought: that needs `culeak run`, its PYTHONPATH, and CPython 3.9 or later without -E, -I or -S"
                .to_owned()
        }
    })
}
