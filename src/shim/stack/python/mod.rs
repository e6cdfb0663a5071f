//! Python frames, for CPython 3.9 to 3.14.

mod frames;
mod layout;
mod lines;

use std::ffi::{CStr, c_char, c_int};
use std::mem::transmute;
use std::ops::Range;
use std::sync::Arc;

use culeak_record::Note;

use self::frames::Frames;
pub use self::frames::Item;
use self::layout::Layout;
use crate::loader::{Module, Modules};

pub struct Python {
    version: String,
    layout: Option<&'static Layout>,
    thread_state: extern "C" fn() -> usize,
    is_finalizing: extern "C" fn() -> c_int,
    code_type: usize,
    /// The interpreter's loop.
    pub evaluator: Range<usize>,
}

impl Python {
    pub fn module(modules: &Modules) -> Option<&Arc<Module>> {
        modules.definer("PyGILState_GetThisThreadState")
    }

    pub fn find(modules: &Modules) -> Option<Self> {
        extern "C" fn never() -> c_int {
            0
        }
        let module = Self::module(modules)?;
        let is_finalizing = module.address_of("Py_IsFinalizing").or_else(|| module.address_of("_Py_IsFinalizing"));
        // SAFETY: these are the signatures of Python's functions, none of which needs the GIL or an interpreter.
        let (version, thread_state, is_finalizing) = unsafe {
            (
                CStr::from_ptr(transmute::<usize, extern "C" fn() -> *const c_char>(
                    module.address_of("Py_GetVersion")?,
                )()),
                transmute::<usize, extern "C" fn() -> usize>(module.address_of("PyGILState_GetThisThreadState")?),
                transmute::<usize, extern "C" fn() -> c_int>(is_finalizing.unwrap_or(never as *const () as usize)),
            )
        };
        let version = version.to_string_lossy().split(' ').next()?.to_owned();
        // Before 3.13, a build that traces references has larger objects.
        let is_usual = |layout: &&Layout| layout.minor >= 13 || module.definition("_Py_ForgetReference").is_none();
        Some(Self {
            layout: Layout::of(&version, module.definition("_Py_DecRefShared").is_some()).filter(is_usual),
            version,
            thread_state,
            is_finalizing,
            code_type: module.address_of("PyCode_Type")?,
            evaluator: module.definition("_PyEval_EvalFrameDefault").map_or(0..0, |found| found.range.clone()),
        })
    }

    pub fn note(&self) -> Note {
        let version = self.version.clone();
        if self.layout.is_some() { Note::Python { version } } else { Note::UnknownPython { version } }
    }

    /// Innermost first. None once shutdown has begun, because that frees the states of the other threads.
    #[inline]
    pub fn frames(&self) -> Option<Frames> {
        let layout = self.layout.filter(|_| !self.has_begun_to_shut_down());
        let state = layout.map(|layout| (layout, (self.thread_state)())).filter(|&(_, state)| state != 0);
        // SAFETY: the state is this thread's, and the layout is this version's.
        state.map(|(layout, state)| unsafe { Frames::of(state, layout, self.code_type) })
    }

    #[inline]
    pub fn has_begun_to_shut_down(&self) -> bool {
        (self.is_finalizing)() != 0
    }

    /// False again once the interpreter is gone, when C++ destructors run.
    #[inline]
    pub fn is_shutting_down(&self) -> bool {
        self.has_begun_to_shut_down() && (self.thread_state)() != 0
    }
}
