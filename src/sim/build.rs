//! Links the simulated driver as NVIDIA links the real one.

fn main() {
    // With -Bsymbolic, `cuGetProcAddress` answers with our own exports even when a preloaded library has their names.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcuda.so.1,-Bsymbolic,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
