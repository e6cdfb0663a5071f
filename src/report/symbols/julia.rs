//! What the names in Julia's frames mean.

use std::borrow::Cow;

use culeak_record::Language;

use super::installed::is_api_of;
use crate::words::base_name;
use crate::{Location, Owner};

/// CUDA.jl and what it allocates through. They are installed code even where they were checked out by hand.
const GPU_PACKAGES: &[&str] = &[
    "/AbstractFFTs/src/",
    "/Adapt/src/",
    "/CUDA.jl/lib/",
    "/CUDA.jl/src/",
    "/CUDA/lib/cu",
    "/CUDACore/",
    "/GPUArrays/src/",
    "/GPUCompiler/src/",
    "/GPUToolbox/src/",
    "/KernelAbstractions/src/",
];

pub fn is_installed(file: &str) -> bool {
    // Only Base's files are named by relative paths.
    let is_base = !file.starts_with('/') && file.ends_with(".jl");
    is_base || package_in_depot(file).is_some() || is_in_gpu_package(file)
}

/// Whether it only allocates for others: CUDA.jl with its libraries, what that is built on, or the standard library.
pub fn is_framework(file: &str) -> bool {
    let is_named = |package: &str| {
        let checkout = format!("/{package}/src/");
        package == "CUDA" || is_api_of("cu", package) || GPU_PACKAGES.contains(&checkout.as_str())
    };
    file.contains("/stdlib/v1.") || is_in_gpu_package(file) || package_in_depot(file).is_some_and(is_named)
}

fn is_in_gpu_package(file: &str) -> bool {
    GPU_PACKAGES.iter().any(|package| file.contains(package))
}

/// From `DEPOT/packages/NAME/SLUG/src/…`, where a slug has five letters and digits.
fn package_in_depot(file: &str) -> Option<&str> {
    let parts: Vec<&str> = file.split('/').collect();
    let is_slug = |slug: &str| slug.len() == 5 && slug.bytes().all(|byte| byte.is_ascii_alphanumeric());
    parts.windows(4).find_map(|parts| match *parts {
        ["packages", name, slug, "src" | "lib" | "ext"] if is_slug(slug) => Some(name),
        _ => None,
    })
}

/// Such as `cuDNN.__init__`. `None` for Base, the standard library and the user's own code.
pub fn package_call(frame: &Location) -> Option<String> {
    let file = frame.file();
    if frame.language != Language::Julia || frame.owner == Owner::User || !is_installed(file) || !file.starts_with('/')
    {
        return None;
    }
    let package = package_in_depot(file).map(str::to_owned).or_else(|| package_in_checkout(file))?;
    Some(format!("{package}.{}", readable(frame.function())))
}

/// CUDA.jl keeps cuBLAS in `lib/cublas`, and its other packages likewise.
fn package_in_checkout(file: &str) -> Option<String> {
    let root = &file[..file.rfind("/src/").max(file.rfind("/lib/"))?];
    let library = root.rsplit_once("/lib/cu").map(|(_, name)| format!("cu{}", name.to_uppercase()));
    library.or_else(|| Some(base_name(root).trim_end_matches(".jl").to_owned()))
}

/// Julia calls a closure `#3` or `#train##0`, and the body of a function with keywords `#train#12`.
pub fn readable(function: &str) -> Cow<'_, str> {
    let Some(inner) = function.strip_prefix('#') else { return function.into() };
    match inner.split_once('#').filter(|(name, _)| !name.is_empty() && name.parse::<u32>().is_err()) {
        Some((outer, rest)) if rest.starts_with('#') => format!("a closure in {outer}").into(),
        Some((name, _)) => name.into(),
        None => "a closure".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_names_are_put_into_words() {
        let names = ["step!", "#3", "#12#13", "#train##0", "#train#12"].map(readable);
        assert_eq!(names, ["step!", "a closure", "a closure", "a closure in train", "train"]);
    }

    #[test]
    fn a_package_is_named_in_a_depot_and_in_a_checkout() {
        for (file, call) in [
            ("/depot/packages/cuDNN/2kjXI/src/convolution.jl", Some("cuDNN.__init__")),
            ("/home/a/CUDA.jl/lib/cudnn/src/cuDNN.jl", Some("cuDNN.__init__")),
            ("./loading.jl", None),
        ] {
            let (function, file) = (Some("__init__".into()), Some(file.into()));
            let frame = Location { language: Language::Julia, function, file, ..Location::UNKNOWN };
            assert_eq!(package_call(&frame).as_deref(), call);
        }
    }
}
