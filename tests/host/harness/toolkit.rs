//! The folder of simulated libraries and stand-ins that host programs link against and load.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::compile::{c_compiler, cached, compiler, source, succeed};

const DRIVER: &str = culeak_built::path!("libculeak_sim.so");
const LIBRARIES: &str = culeak_built::path!("libculeak_sim_libraries.a");

pub struct Simulated {
    pub soname: &'static str,
    /// A pattern for a version script.
    exports: &'static str,
    /// Whether its symbols carry the soname as their version.
    versioned: bool,
    /// Whether programs are linked against it unasked.
    pub linked: bool,
}

const fn versioned(soname: &'static str, exports: &'static str) -> Simulated {
    Simulated { soname, exports, versioned: true, linked: true }
}

pub const SIMULATED: &[Simulated] = &[
    Simulated { linked: false, ..versioned("libcufft.so.11", "cufft*") },
    versioned("libcufft.so.12", "cufft*"),
    versioned("libcudnn.so.9", "cudnn*"),
    versioned("libcublas.so.13", "cublas*_v2"),
    versioned("libcublasLt.so.13", "cublasLt*"),
    versioned("libcusolver.so.12", "cusolver*"),
    versioned("libcusparse.so.12", "cusparse*"),
    versioned("libcurand.so.10", "curand*"),
    Simulated { versioned: false, ..versioned("libnccl.so.2", "nccl*") },
    Simulated { soname: "libnvidia-ml.so.1", exports: "nvml*", versioned: false, linked: false },
];

/// Flags for code that should look like somebody else's release: optimized, and without debug information.
pub const STAND_IN: &[&str] = &["-O2", "-g0", "-fno-optimize-sibling-calls"];

pub fn toolkit() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let listed =
            ["", "include", "wheel"].map(|folder| fs::read_dir(source("/tests/standins").join(folder)).unwrap());
        let mut inputs: Vec<_> = listed.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
        inputs.extend([DRIVER, LIBRARIES].map(PathBuf::from));
        inputs.extend(["toolkit.rs", "compile.rs"].map(|name| source("/tests/host/harness").join(name)));
        inputs.sort();
        let changed: Vec<_> = inputs.iter().map(|path| path.metadata().unwrap().modified().unwrap()).collect();
        cached("toolkit", changed, build)
    });
    &FOLDER
}

/// A folder with an NVML that has the functions of an early 535 driver.
pub fn early_535_nvml() -> PathBuf {
    let exports =
        "nvmlInit*; nvmlShutdown; nvmlDeviceGetCo*; nvmlDeviceGetHandle*; nvmlDeviceGetMemory*; nvmlDeviceGetUUID";
    let library = Simulated { soname: "libnvidia-ml.so.1", exports, versioned: false, linked: false };
    cached("nvml", toolkit(), |folder| link_simulated(folder, &library))
}

/// A folder with what this Python's CUDA wheel of PyTorch needs, beyond the toolkit.
pub fn libraries_for_wheel(python: &Path) -> PathBuf {
    let installed = python.symlink_metadata().unwrap().modified().unwrap();
    cached("wheel", (toolkit(), python, installed), |folder| {
        succeed(Command::new(python).arg(source("/tests/standins/wheel/link.py")).arg(toolkit()).arg(folder));
    })
}

fn build(folder: &Path) {
    fs::copy(DRIVER, folder.join("libcuda.so.1")).unwrap();
    link(folder, "libcuda.so", "libcuda.so.1");
    for library in SIMULATED {
        link_simulated(folder, library);
    }
    link(folder, "libcufft.so", "libcufft.so.12");

    let stand_in = |name: &str, output: &str, flags: &[&str]| {
        let mut command = compiler(&source("/tests/standins").join(name), folder);
        succeed(command.args(STAND_IN).args(flags).arg("-o").arg(folder.join(output)));
    };
    let shared = |name, soname: &str, libraries: &[&str]| {
        stand_in(name, soname, &[&["-shared", &format!("-Wl,-soname,{soname}")], libraries].concat());
    };
    stand_in("cudart.c", "cudart.o", &["-c", "-fvisibility=hidden"]);
    succeed(Command::new("ar").current_dir(folder).args(["rcs", "libcudart_static.a", "cudart.o"]));
    shared("cudart.c", "libcudart.so.13", &["-ldl"]);
    link(folder, "libcudart.so", "libcudart.so.13");
    shared("c10.cpp", "libc10.so", &["-lcuda"]);
    shared("kaldi.cpp", "libkaldi-cudamatrix.so", &["-lcudart"]);
}

fn link(folder: &Path, name: &str, target: &str) {
    let _ = fs::remove_file(folder.join(name));
    std::os::unix::fs::symlink(target, folder.join(name)).unwrap();
}

fn link_simulated(folder: &Path, &Simulated { soname, exports, versioned, .. }: &Simulated) {
    let version = if versioned { soname } else { "" };
    fs::write(folder.join("exports"), format!("{version} {{ global: {exports}; local: *; }};")).unwrap();
    succeed(
        c_compiler()
            .current_dir(folder)
            .args(["-shared", "-s", "-o", soname, &format!("-Wl,-soname,{soname}")])
            .args(["-Wl,--version-script=exports,--gc-sections,-Bsymbolic,--whole-archive", LIBRARIES])
            .args(["-Wl,--no-whole-archive", "-pthread", "-ldl"]),
    );
}
