//! `libshim.so`: watches an unchanged program's use of CUDA, and reports at exit.
//!
//! A call comes through the [`loader`] to a [`hooks`] function, which hands what happened to a [`recorder`]. That takes
//! the [`stack`] and tells the [`ledger`], which keeps the record true. [`guest`] holds what keeps the program unharmed.

// Under test nothing is exported, so that the tests' own process is not watched.
#![cfg_attr(test, allow(dead_code))]

mod api;
mod exit;
mod guest;
mod hooks;
mod ledger;
mod loader;
mod measure;
mod package;
mod recorder;
mod session;
mod stack;
mod startup;
