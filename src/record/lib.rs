//! The record: the one place where the watched program and every report meet.
//!
//! The library keeps a record true at every instant. Everything that judges or prints works on a [`Snapshot`] of it.

mod kind;
mod process;
mod snapshot;

pub use kind::{Kind, Language, Role};
pub use process::{DeviceInfo, Identity, Module, Note, Process, State};
pub use snapshot::*;
