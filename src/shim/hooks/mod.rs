//! The driver's and the libraries' functions that we watch, a file for each family. `calls` and `owned` hold the shapes
//! that they share.

mod arrays;
mod calls;
mod collectives;
mod context;
mod cudnn;
mod cufft;
mod error_log;
mod familiar;
mod graphs;
mod handles;
mod launch;
mod lookup;
mod mapped;
mod memory;
mod nccl;
mod objects;
mod ordered;
mod owned;
mod work;

use linkme::distributed_slice;

use crate::loader::HOOK_PREFIXES;

#[distributed_slice(HOOK_PREFIXES)]
static CUDA: &str = "cu";
#[distributed_slice(HOOK_PREFIXES)]
static NCCL: &str = "nccl";
