//! Function names as their authors wrote them, without parameters or compilers' suffixes.

use cpp_demangle::{DemangleOptions, Symbol};

pub fn demangle(symbol: &str) -> String {
    // Rust's older names are valid C++ names too, but for their closing hash.
    let may_be_rust = symbol.starts_with("_R") || symbol.contains("17h");
    if may_be_rust && let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return format!("{name:#}");
    }
    let symbol = symbol.split(['.', '@']).next().filter(|name| !name.is_empty()).unwrap_or(symbol);
    let options = DemangleOptions::new().no_params().no_return_type();
    let as_cpp = || Symbol::new(symbol).ok()?.demangle_with_options(&options).ok();
    symbol.starts_with("_Z").then(as_cpp).flatten().unwrap_or_else(|| symbol.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names() {
        for (symbol, name) in [
            ("_ZN5kaldi17CuMemoryAllocator6MallocEm", "kaldi::CuMemoryAllocator::Malloc"),
            ("_Z7processi.isra.0", "process"),
            ("_ZL10cudaMallocIfE9cudaErrorPPT_m", "cudaMalloc<float>"),
            ("_ZN4demo4main17h0123456789abcdefE", "demo::main"),
            ("f", "f"),
            ("main.cold", "main"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}
