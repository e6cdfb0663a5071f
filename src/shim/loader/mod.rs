//! Gets in front of the program's calls, by whichever route it finds its functions.

mod elf;
mod entry;
mod hook;
mod listing;
pub mod lookup;
mod module;
pub mod modules;
pub mod names;
pub mod real;
pub mod redirect;
mod scopes;

pub use hook::Hook;
pub use module::Module;
pub use modules::Modules;

const SYMBOLS: &[&str] = &["dlsym", "dlclose"];
