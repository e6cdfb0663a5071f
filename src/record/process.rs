//! The facts that are written once. They are stored as JSON, so a later version can add fields.

use serde::{Deserialize, Serialize};

use crate::roll::Unrecorded;

/// `culeak run` marks its processes with this variable.
pub const RUN_VARIABLE: &str = "CULEAK_RUN";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    pub pid: u32,
    pub parent_pid: u32,
    pub host: String,
    pub rank: Option<u32>,
    pub command: Vec<String>,
    /// The working directory when the program started.
    pub directory: String,
    /// When the process started, in nanoseconds since 1970. Every `seconds` in a snapshot counts from here.
    pub started_at: u64,
    pub identity: Identity,
    /// The `culeak run` that it is part of. The name of a run within a run starts with the outer one's.
    pub run: Option<String>,
    /// [`crate::unaccounted_host_bytes`] when the process first used CUDA.
    pub unaccounted_host_bytes: Option<u64>,
    /// Where on its host the process keeps this record, if the folder that it was given only gets [copies](crate::copies).
    pub original: Option<String>,
}

/// What tells this process from a later one with the same pid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    pub boot: String,
    pub pid_namespace: u64,
    pub start_ticks: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    Running,
    Exited(i32),
    /// Ended by a signal, which is known only if someone saw it arrive.
    Killed(Option<i32>),
    /// Unfinished, and from another host.
    #[default]
    Unknown,
}

impl State {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Exited(_) | Self::Killed(_))
    }

    /// The name of the signal, if it is one that a process brings on itself by going wrong.
    pub fn fault(self) -> Option<&'static str> {
        let Self::Killed(Some(signal)) = self else { return None };
        Some(match signal {
            libc::SIGSEGV => "SIGSEGV",
            libc::SIGBUS => "SIGBUS",
            libc::SIGILL => "SIGILL",
            libc::SIGFPE => "SIGFPE",
            libc::SIGABRT => "SIGABRT",
            libc::SIGTRAP => "SIGTRAP",
            libc::SIGSYS => "SIGSYS",
            _ => return None,
        })
    }
}

/// An executable or a shared library that some frame lies in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Module {
    /// Absolute.
    pub path: String,
    pub soname: Option<String>,
    /// Lower-case hex.
    pub build_id: Option<String>,
    /// The file's size and its modification time in nanoseconds, to notice a rebuild where there is no build id.
    /// `None` if the file had already been replaced or removed.
    pub stamp: Option<(u64, u64)>,
    pub is_executable: bool,
    /// The Python interpreter or Julia's runtime.
    pub is_interpreter: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceInfo {
    /// The process's own ordinal.
    pub ordinal: u32,
    pub name: Option<String>,
    /// `GPU-…`, as `nvidia-smi` prints it.
    pub uuid: Option<String>,
    pub capacity: Option<u64>,
}

/// Something that a report should tell about the recording itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "note", rename_all = "snake_case")]
pub enum Note {
    /// The process runs this Python, whose frames are recorded.
    Python {
        version: String,
    },
    /// The process runs a Python whose frames cannot be read.
    UnknownPython {
        version: String,
    },
    Julia {
        version: String,
    },
    /// The process runs a Julia whose frames and collector cannot be read.
    UnknownJulia,
    /// The program called a variant of a hooked function that is passed through unrecorded.
    Unwatched {
        function: String,
    },
    /// A framework is loaded that lacks a function which the library hooks.
    Unhooked {
        framework: String,
        consequence: String,
    },
    /// The driver could not be asked for kernels' arguments, so what a launch used is not known.
    ArgumentsUnread {
        reason: String,
    },
    /// After the driver had shut down, more was taken to be freed than there were calls known to be frees.
    UnprovenFrees,
    /// New stacks past the limit were counted together, in sites without frames.
    SiteLimit {
        limit: u64,
    },
    /// The file could not grow, so it lacks the later sites.
    FileIncomplete {
        reason: String,
    },
    /// Recording stopped early.
    Fault {
        reason: String,
    },
    /// The file is cut or damaged, and was read as far as it made sense. Only the reader makes this one.
    Damaged {
        reason: String,
    },
    /// This is a copy of the record of a process that had not ended, and the original is out of reach. Only the reader
    /// makes this one.
    OnlyACopy,
    /// A later release wrote so many entries, entries with more fields, and sites of a kind that this one does not know.
    /// Only the reader makes this one.
    Skipped {
        entries: u64,
        fields: u64,
        sites: u64,
    },
    /// These modules' files are not here as they were when the process ran, and the record does not have their lines.
    /// Only a report makes this one.
    MissingBinaries {
        paths: Vec<String>,
    },
    /// The cost of some calls was not measured, because the driver's answers had used up their share of the run.
    MeasuringSkipped,
    /// What the device had in use under no process as this one ended, when its own memory was still listed.
    OwnerlessAtEnd {
        device: u32,
        bytes: u64,
    },
    /// This many live contexts were destroyed for `CULEAK_RESET_AT_EXIT`.
    ResetAtExit {
        contexts: u32,
    },
    /// Holders have been watched for, so a site without one has an unknown one.
    HoldersSought,
    /// Holders were asked for, but this Python started without the package, or this Julia could not load the search.
    HoldersUnavailable,
    /// Of another process of the same run. `culeak run` adds this one and the next to one of its records, as it ends.
    Unrecorded(Unrecorded),
    /// Another process of the same run began a record, of which nothing was left.
    RecordMissing {
        reason: String,
    },
}

impl Note {
    /// Whether it means that part of the run is missing from the record.
    pub fn is_loss(&self) -> bool {
        matches!(self, Self::FileIncomplete { .. } | Self::Fault { .. } | Self::Damaged { .. })
    }
}
