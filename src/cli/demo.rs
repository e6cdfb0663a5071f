//! `culeak demo`: runs a small leaking program under the library.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::embedded;

/// `vars` are the `CULEAK_` settings to pass on.
pub fn run(vars: Vec<(OsString, OsString)>) -> Result<ExitCode> {
    let program = unpack_program()?;
    let mut command = Command::new(&program);
    command.arg0("denoise").envs(vars).env("LD_PRELOAD", embedded::shim()?);
    match real_device(&program)? {
        Some(name) => eprintln!("Running a leaking example on the real driver ({name}).\n"),
        None => {
            eprintln!("No GPU answered, so running a leaking example on the simulated driver.\n");
            // In a folder of their own, where nothing finds them unasked.
            embedded::unpack("simulated/libnvidia-ml.so.1", |_| {
                Ok(culeak_built::bytes!("libculeak_sim_libraries.so"))
            })?;
            let driver = embedded::unpack("simulated/libcuda.so.1", |_| Ok(culeak_built::bytes!("libculeak_sim.so")))?;
            command.env("LD_LIBRARY_PATH", driver.with_file_name("")).env_remove("CUDA_VISIBLE_DEVICES");
        }
    }
    let status = command.status().with_context(|| format!("cannot run {}", program.display()))?;
    let code = status.code().with_context(|| format!("the example ended with {status}"))?;
    Ok(ExitCode::from(code as u8))
}

/// Puts the source beside the program and points the debug information at it, so that the report can quote it.
fn unpack_program() -> Result<PathBuf> {
    embedded::unpack("denoise.c", |_| Ok(include_bytes!(env!("BUILT_DEMO_SOURCE"))))?;
    embedded::unpack("denoise", |folder| {
        let (placeholder, folder) = (env!("BUILT_DEMO_PLACEHOLDER").as_bytes(), folder.as_os_str().as_bytes());
        ensure!(folder.len() <= placeholder.len(), "its path is too long");
        let mut program = include_bytes!(env!("BUILT_DEMO")).to_vec();
        while let Some(start) = program.windows(placeholder.len()).position(|window| window == placeholder) {
            program[start..][..placeholder.len()].fill(0);
            program[start..][..folder.len()].copy_from_slice(folder);
        }
        Ok(program)
    })
}

/// Asks in another process, so that this one never loads a driver.
fn real_device(program: &Path) -> Result<Option<String>> {
    let answer = Command::new(program).arg("--device-name").env_remove("LD_PRELOAD").output();
    let answer = answer.with_context(|| format!("cannot run {}", program.display()))?;
    Ok(answer.status.success().then(|| String::from_utf8_lossy(&answer.stdout).trim().to_owned()))
}
