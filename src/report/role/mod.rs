//! Whose a site is: the program's, a library's own, or a pool's.
//!
//! It is decided in two passes. The library needs an answer as it records, when it knows only the modules on the stack:
//! [`by_modules`]. A report refines that with the functions' names: [`by_symbols`]. The record keeps the names that this
//! needs, so the answer is the same on any machine.

mod api_call;

use culeak_record::captured::{Frame, Stack};
use culeak_record::{Kind, Language, Role, Site};

pub use self::api_call::ApiCall;
use crate::frameworks::{julia, xla};
use crate::pools::{self, Membership, Pool};
use crate::symbols::installed::{is_cuda_runtime, is_nvidia_library};
use crate::{Location, Owner};

/// What the thread was doing when it made the call, as far as the hooks could tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inside {
    Program,
    /// A library's work for a plan or a handle.
    Library,
    /// A pool's allocator.
    Pool,
}

pub fn by_modules(kind: Kind, inside: Inside, stack: &Stack) -> Role {
    let mut callers = stack.frames.iter().map(|frame| match frame {
        Frame::Native { module, .. } => module.soname.as_deref().unwrap_or(&module.path),
        Frame::Source(_) => "",
    });
    let is_through_runtime = callers.clone().next().is_some_and(is_cuda_runtime);
    let caller = callers.find(|module| !is_cuda_runtime(module)).unwrap_or_default();
    match kind {
        _ if is_always_the_programs(kind) => Role::Program,
        _ if inside == Inside::Library || is_nvidia_library(caller) => Role::Library,
        _ if inside == Inside::Pool && kind.is_memory() => Role::Segment,
        // The runtime loads each of the program's kernels by itself, and a framework makes a fixed set of streams.
        Kind::Module if is_through_runtime => Role::Library,
        Kind::Stream if pools::of_module(caller).is_some_and(|pool| pool.keeps_own_objects) => Role::Library,
        _ => Role::Program,
    }
}

fn is_always_the_programs(kind: Kind) -> bool {
    kind.is_block() || kind == Kind::Context || kind.is_call()
}

/// `memberships` has each frame's [`pools::of_frame`]. The pool is returned for a segment that the record did not know as one.
pub(crate) fn by_symbols(
    site: &Site,
    call: &ApiCall,
    stack: &[&Location],
    memberships: impl Iterator<Item = Membership> + Clone,
) -> (Role, Option<&'static Pool>) {
    if site.role != Role::Program || is_always_the_programs(site.kind) {
        return (site.role, None);
    }
    let asked_to_load = call.api.as_deref().is_some_and(|api| api.starts_with("cudaLibraryLoad"));
    let loaded_by_runtime = site.kind == Kind::Module && call.library_frames > 0 && !asked_to_load;
    let is_cuda_jls = julia::is_compiling(stack) || site.kind.is_memory() && julia::is_task_state(stack);
    if call.by_nvidia_library || loaded_by_runtime || is_cuda_jls {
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
    let owner = memberships.clone().take(inside).find_map(|membership| membership.pool);
    match site.kind {
        Kind::Device | Kind::Managed | Kind::Pinned if !site.api.ends_with("Async") => {
            let pool = pool_that_took(stack, memberships, owner);
            (if pool.is_some() { Role::Segment } else { Role::Program }, pool)
        }
        // XLA keeps a module for each program that the user has had it compile.
        Kind::Module if owner == Some(&pools::XLA) && xla::is_compiled_program(&stack[..inside]) => {
            (Role::Program, None)
        }
        Kind::Stream | Kind::Event | Kind::Module if owner.is_some_and(|pool| pool.keeps_own_objects) => {
            (Role::Library, None)
        }
        _ => (Role::Program, None),
    }
}

/// `owner` is the pool in whose library the call was made. If the function there has no name, it may be the allocator.
fn pool_that_took(
    stack: &[&Location],
    memberships: impl Iterator<Item = Membership> + Clone,
    owner: Option<&'static Pool>,
) -> Option<&'static Pool> {
    // Cython's functions call each other through the interpreter.
    let is_below_the_program = |(frame, _): &(&&Location, Membership)| {
        frame.language == Language::Native && (frame.owner != Owner::User || frame.line.is_none())
    };
    let first = stack.iter().zip(memberships.clone()).position(|(_, membership)| membership.pool.is_some())?;
    let mut frames = stack
        .iter()
        .zip(memberships)
        .skip(first)
        .take_while(|frame| frame.1.is_allocator || is_below_the_program(frame));
    let owner = owner?;
    let allocator = frames.clone().find_map(|(_, membership)| membership.pool.filter(|_| membership.is_allocator));
    allocator.or_else(|| frames.next().filter(|(frame, _)| frame.function.is_none()).map(|_| owner))
}
