//! The record: the one place where the watched program and every report meet.
//!
//! The library keeps a record true at every instant. Everything that judges or prints works on a [`Snapshot`] of it.

mod amend;
mod amount;
pub mod captured;
pub mod copies;
pub mod folder;
mod holder;
mod host;
mod kind;
pub mod layout;
mod liveness;
pub mod mounts;
mod names;
mod process;
mod read;
pub mod roll;
pub mod secrets;
mod snapshot;
#[cfg(test)]
mod tests;
mod write;

pub use amend::{FrozenRecord, add_names, add_notes, set_ending};
pub use amount::Amount;
pub use holder::{Extent, Holder, Reach, Statement, Step, Uncertainty};
pub use host::unaccounted_host_bytes;
pub use kind::{Kind, Language, Role};
pub use names::{Function, Names};
pub use process::{DeviceInfo, Identity, Module, Note, Process, RUN_VARIABLE, State};
pub use read::{ReadError, open, open_totals, parse, peek, peek_at_devices};
pub use snapshot::*;
pub use write::{Contents, NewSite, Writer, plug_closed_streams};
