//! The functions that we watch, a file for each family. `calls` and `owned` hold the shapes that they share.

mod arrays;
mod calls;
mod context;
mod cudnn;
mod cufft;
pub(crate) mod declare;
mod familiar;
mod handles;
mod kaldi;
mod launch;
mod lookup;
mod mapped;
mod memory;
mod objects;
mod owned;
mod torch;

pub use self::cudnn::{Registration, Searches};
use crate::loader::Hook;

/// Every CUDA library returns an `int`, with 0 for success. An open number, since a newer one may have new codes.
type Status = i32;
/// A device address, or an opaque pointer.
type Handle = u64;
/// An argument that only passes through, of any integer or pointer type.
type Any = usize;

pub fn all() -> impl Iterator<Item = &'static Hook> {
    let families = [
        arrays::HOOKS,
        context::HOOKS,
        cudnn::HOOKS,
        cufft::HOOKS,
        handles::HOOKS,
        kaldi::HOOKS,
        launch::HOOKS,
        lookup::HOOKS,
        mapped::HOOKS,
        memory::HOOKS,
        objects::HOOKS,
        torch::HOOKS,
    ];
    families.into_iter().flatten().copied()
}
