//! Whose a site is, where only its symbols can tell.

use culeak_record::{Kind, Language, Role, Site};

use super::call::Call;
use crate::{Location, Owner};

/// An allocator that takes segments from the driver and keeps them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pool {
    PyTorch,
    PyTorchPinned,
    Kaldi,
    CuPy,
    Xla,
    Rmm,
    TensorFlow,
}

impl Pool {
    pub fn name(self) -> &'static str {
        match self {
            Self::PyTorch | Self::PyTorchPinned => "PyTorch",
            Self::Kaldi => "Kaldi",
            Self::CuPy => "CuPy",
            Self::Xla => "XLA",
            Self::Rmm => "RMM",
            Self::TensorFlow => "TensorFlow",
        }
    }

    /// The `api` of the pool's blocks, where those can be recorded.
    pub(crate) fn block_api(self) -> Option<&'static str> {
        match self {
            Self::PyTorch => Some("torch"),
            Self::Kaldi => Some("kaldi"),
            Self::CuPy => Some("cupy"),
            _ => None,
        }
    }

    pub(super) fn of(frame: &Location) -> Option<Self> {
        let function = |parts: &[&str]| parts.iter().any(|part| frame.function().contains(part));
        let module = |parts: &[&str]| parts.iter().any(|part| frame.module().contains(part));
        Some(match () {
            () if function(&["CachingHostAllocator"]) => Self::PyTorchPinned,
            () if module(&["/libc10_cuda."]) || function(&["c10::cuda::CUDACachingAllocator"]) => Self::PyTorch,
            () if function(&["kaldi::CuMemoryAllocator"]) => Self::Kaldi,
            () if module(&["/cupy/cuda/memory.", "/cupy/cuda/pinned_memory."]) => Self::CuPy,
            () if function(&["rmm::"]) && function(&["pool_memory_resource", "arena"]) => Self::Rmm,
            // Only a name can tell RMM's plain resources from its pools.
            () if module(&["/librmm.", "/rmm/pylibrmm/", "/rmm/_lib/"]) && !function(&["rmm::"]) => Self::Rmm,
            () if module(&["/libtensorflow", "/_pywrap_tensorflow"]) => Self::TensorFlow,
            () if module(&["xla_cuda", "/xla_extension.", "/libjax_common.", "pjrt_"]) => Self::Xla,
            () if function(&["BFCAllocator"]) => Self::Xla,
            () => return None,
        })
    }
}

/// `pools` has each frame's [`Pool::of`]. The pool is returned for a segment that the record did not know as one.
pub fn find(
    site: &Site,
    call: &Call,
    stack: &[&Location],
    pools: impl Iterator<Item = Option<Pool>>,
) -> (Role, Option<Pool>) {
    if site.role != Role::Program || site.kind == Kind::Block || site.kind == Kind::Context || site.kind.is_call() {
        return (site.role, None);
    }
    let asked_to_load = call.api.as_deref().is_some_and(|api| api.starts_with("cudaLibraryLoad"));
    let loaded_by_runtime = site.kind == Kind::Module && call.library_frames > 0 && !asked_to_load;
    if call.by_nvidia_library || loaded_by_runtime {
        return (Role::Library, None);
    }
    // A framework further out merely called the code that made this.
    let is_inside = |(position, frame): &(usize, &&Location)| {
        frame.language == Language::Native
            && frame.owner != Owner::Interpreter
            && (*position < call.library_frames || frame.owner == Owner::Library || frame.line.is_none())
    };
    let inside = stack.iter().enumerate().take_while(is_inside).count();
    if site.kind == Kind::Event && stack[..inside].iter().any(|frame| frame.function().contains("c10d::")) {
        return (Role::Library, None);
    }
    let is_stream_ordered = site.api.ends_with("Async");
    match (site.kind, pools.take(inside).flatten().next()) {
        (Kind::Device | Kind::Managed | Kind::Pinned, Some(pool)) if !is_stream_ordered => (Role::Segment, Some(pool)),
        (Kind::Stream | Kind::Event | Kind::Module, Some(pool)) if pool != Pool::CuPy => (Role::Library, None),
        _ => (Role::Program, None),
    }
}
