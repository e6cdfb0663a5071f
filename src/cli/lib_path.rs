//! `culeak lib`: prints the path of a library that is ready to preload.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use crate::embedded;

pub fn run() -> anyhow::Result<ExitCode> {
    io::stdout().write_all(&[embedded::shim()?.as_os_str().as_bytes(), b"\n"].concat())?;
    Ok(ExitCode::SUCCESS)
}
