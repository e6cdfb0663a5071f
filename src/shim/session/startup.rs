//! What the process was started with. The program may have changed it by the time that it first uses CUDA.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::guest::linked_table;

linked_table! {
    /// Run as soon as any of our code is, to put the entry points in place.
    pub static ON_LOAD: [fn()];
}

pub struct Startup {
    pub variables: Vec<(OsString, OsString)>,
    pub directory: PathBuf,
}

impl Startup {
    /// Other libraries' constructors run before ours, and may use CUDA.
    pub fn get() -> &'static Self {
        static STARTUP: OnceLock<Startup> = OnceLock::new();
        STARTUP.get_or_init(|| {
            ON_LOAD.iter().for_each(|step| step());
            Self { variables: our_variables().collect(), directory: std::env::current_dir().unwrap_or_default() }
        })
    }
}

/// Those from the start come first, so that a program can set its own, and can also clear its environment.
pub fn variables() -> impl Iterator<Item = (OsString, OsString)> {
    let from_start = &Startup::get().variables;
    from_start.iter().cloned().chain(our_variables().filter(|variable| !from_start.contains(variable)))
}

fn our_variables() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CULEAK_"))
}
