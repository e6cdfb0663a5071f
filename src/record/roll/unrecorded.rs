//! What `culeak run` saw of a process from outside, and no record of that process says.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Unrecorded {
    pub host: String,
    pub pid: u32,
    pub event: Event,
    /// Empty if the process was gone before it could be read.
    pub command: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// It had a context, and not the library. The bytes are the most that NVML was seen to list for it. One that was
    /// hidden may have had the library after all, and then has a record.
    UsedGpu {
        bytes: Option<u64>,
        was_hidden: bool,
    },
    /// It had loaded the driver, and not the library.
    LoadedDriver,
    /// The kernel did not show what it had loaded, as for another user's process.
    Hidden,
    /// It was still running when the run ended.
    Outlived,
    Crashed {
        signal: i32,
    },
}
