//! XLA, under JAX and TensorFlow.

use crate::Location;

/// The functions that load a compiled program, and make its constants.
const LOADERS: [&str; 2] = ["ResolveConstantGlobals", "GpuModuleGlobals"];

pub fn is_compiled_program(stack: &[&Location]) -> bool {
    stack.iter().any(|frame| LOADERS.iter().any(|loader| frame.function().contains(loader)))
}

pub fn growth_advice(stack: &[&Location]) -> Option<&'static str> {
    is_compiled_program(stack).then_some(
        "jit compiles and keeps a program for each new function or shape: define it once, and pass data as arguments",
    )
}
