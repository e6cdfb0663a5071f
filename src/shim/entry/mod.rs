//! Where the process reaches us other than by a hook: at load, at `fork`, at exit, and by the functions that we offer.

mod api;
mod children;
mod exit;
mod package;
mod startup;
