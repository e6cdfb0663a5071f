//! CUDA.jl.

use culeak_record::Language;

use crate::{Location, Owner};

/// CUDA.jl's functions that give the running task its own stream, handle or generator.
const TASK_STATE_MAKERS: [&str; 5] = ["create_stream", "default_rng", "handle", "handle_ctor", "library_rng"];

pub fn is_task_state(stack: &[&Location]) -> bool {
    // A plan comes from the same kind of cache, but is the program's own.
    package_frames(stack).any(|frame| TASK_STATE_MAKERS.contains(&frame.function()))
        && !package_frames(stack).any(|frame| frame.function() == "cufftGetPlan")
}

/// CUDA.jl keeps a module for each kernel that it has compiled.
pub fn is_compiling(stack: &[&Location]) -> bool {
    package_frames(stack).any(|frame| frame.function() == "cufunction")
}

pub fn growth_advice(stack: &[&Location]) -> Option<&'static str> {
    is_task_state(stack)
        .then_some("use a few long-lived tasks, or let go of finished ones and call GC.gc() and CUDA.reclaim()")
}

/// Those inside the user's innermost one.
fn package_frames<'a>(stack: &[&'a Location]) -> impl Iterator<Item = &'a Location> {
    stack
        .iter()
        .copied()
        .filter(|frame| frame.language == Language::Julia)
        .take_while(|frame| frame.owner != Owner::User)
}
