//! The one frame by which a report names a site.

use culeak_record::Language;

use crate::symbols::installed::{is_in_python_library, is_language_runtime, is_library_function};
use crate::symbols::julia;
use crate::{Location, Owner};

/// Python's packages that allocate for others. In an installed application, the frame that called them says more.
const FRAMEWORKS: &[&str] =
    &["/torch/", "/torchinductor_", "/triton/", "/cupy/", "/jax/", "/numba/", "/tensorflow/", "-packages/culeak/"];

/// A position in `stack`, and whether that frame is the user's own. The first `library_frames` never are.
pub fn find(stack: &[&Location], library_frames: usize) -> Option<(usize, bool)> {
    let first = |wanted: &dyn Fn(usize) -> bool| (library_frames..stack.len()).find(|&position| wanted(position));
    let is_own = |position: usize| stack[position].owner == Owner::User && !is_worker_launch(stack, position);
    let own = first(&|position| is_own(position) && stack[position].line.is_some()).or_else(|| first(&is_own));
    if let Some(position) = own {
        return Some((position, true));
    }
    let telling: [fn(&Location) -> bool; 5] = [
        is_application_source,
        |frame| frame.language != Language::Native,
        |frame| frame.function().ends_with("::apply") && frame.function().contains("Backward"),
        |frame| frame.function.is_some() && !is_plumbing(frame),
        |frame| frame.module.is_some() && !is_language_runtime(frame.module()),
    ];
    let best = telling.iter().find_map(|tells| first(&|position| tells(stack[position])));
    best.or(stack.len().checked_sub(1).map(|last| last.min(library_frames))).map(|position| (position, false))
}

/// The `python -c` with which `multiprocessing` starts a worker.
fn is_worker_launch(stack: &[&Location], position: usize) -> bool {
    let callee = || stack[..position].iter().rfind(|frame| frame.language == Language::Python);
    stack[position].file() == "<string>" && callee().is_some_and(|callee| callee.file().contains("/multiprocessing/"))
}

pub fn is_application_source(frame: &Location) -> bool {
    let file = frame.file();
    let is_standard = !file.starts_with('/') || (is_in_python_library(file) && !file.contains("-packages/"));
    // An environment is often named after its framework.
    let from_package = file.rfind("-packages/").map_or(file, |start| &file[start..]);
    let is_framework = match frame.language {
        Language::Native => return false,
        Language::Python => FRAMEWORKS.iter().any(|package| from_package.contains(package)),
        Language::Julia => julia::is_framework(file),
    };
    !is_standard && !is_framework
}

fn is_plumbing(frame: &Location) -> bool {
    frame.owner == Owner::Interpreter || is_language_runtime(frame.module()) || is_library_function(frame.function())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_environment_that_is_named_after_a_framework_is_not_that_framework() {
        let is_application = |package: &str| {
            let file = Some(format!("/envs/torch/lib/python3.12/site-packages/{package}/main.py").into());
            is_application_source(&Location { language: Language::Python, file, ..Location::UNKNOWN })
        };
        assert_eq!(["transformers", "torch"].map(is_application), [true, false]);
    }

    #[test]
    fn what_cuda_jl_is_made_of_is_no_application() {
        let is_application = |folder: &str| {
            let file = Some(format!("{folder}/src/array.jl").into());
            is_application_source(&Location { language: Language::Julia, file, ..Location::UNKNOWN })
        };
        for package in ["CUDA", "CUDACore", "GPUToolbox", "GPUArrays", "cuBLAS", "Adapt"] {
            assert!(!is_application(&format!("/depot/packages/{package}/2kjXI")), "{package}");
        }
        assert!(!is_application("/home/a/CUDA.jl") && !is_application("/julia/share/julia/stdlib/v1.10/Statistics"));
        assert!(is_application("/depot/packages/Flux/2kjXI"));
    }

    #[test]
    fn a_file_keeps_its_root_where_no_directory_is_known() {
        let frame = Location { file: Some("/app/run.jl".into()), line: Some(3), ..Location::UNKNOWN };
        assert_eq!([frame.describe(""), frame.describe("/app")], ["/app/run.jl:3", "run.jl:3"]);
    }
}
