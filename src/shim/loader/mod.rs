//! Gets in front of the program's calls, by whichever route it finds its functions.
//!
//! It names no hook. Each layer above adds what it needs to the tables below, and the linker joins them. So they are whole
//! before any code has run, which matters because another library's constructor can reach a hook before ours has run.

pub mod describe;
mod elf;
mod exports;
mod hook;
mod listing;
pub mod lookup;
mod module;
pub mod modules;
pub mod names;
pub mod real;
pub mod redirect;
mod scopes;
pub mod unexported;
pub mod unhooked;
pub mod unwatched;

pub use hook::Hook;
pub use module::Module;
pub use modules::Modules;

use crate::guest::linked_table;

linked_table! {
    pub static HOOKS: [&'static Hook];
}

linked_table! {
    /// Every hook's name starts with one of these. They turn away other names before any table is searched.
    pub static HOOK_PREFIXES: [&'static str];
}

linked_table! {
    /// The other symbols whose definitions are noted in each module, for the layers that call or read them.
    pub static SYMBOLS: [&'static [&'static str]];
}

linked_table! {
    /// Those of the [`SYMBOLS`] whose imports are noted too, so that they can be [redirected](redirect).
    pub static IMPORTS: [&'static [&'static str]];
}

/// A name by which a program enters a library that it has just opened, and what to do first.
pub struct Entrance {
    pub prefix: &'static str,
    /// It is given the name's address. It runs on the program's thread and stack, with no lock held.
    pub prepare: fn(&Modules, usize),
}

linked_table! {
    pub static ENTRANCES: [Entrance];
}
