//! The calling thread's stack: quickly as a fingerprint, or in full the first time that one is seen.
//!
//! A program allocates from the same few hundred stacks, millions of times. So the recorder asks in three steps, each dearer
//! than the last, and stops at the first that names a site which it knows:
//!
//! ```text
//!  trail         compares the words that an earlier walk read      no walk
//!  fingerprint   hashes the return addresses                       a walk by cached rules
//!  capture       makes frames, with Python's and Julia's names     reads unwind tables, allocates
//! ```
//!
//! A [`CodeMap`] says what lies at an address, and `cfi` turns a module's unwind table into the rule for one.

mod cfi;
mod code_map;
mod compose;
mod julia;
mod python;
mod rules;
mod search;
#[cfg(test)]
mod tests;
mod trail;
mod walk;

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;

use culeak_record::captured::Stack;

pub use self::cfi::{FrameLayout, PRESERVED_REGISTERS, frame_layout};
pub use self::code_map::{CodeMap, Validity};
use self::compose::{Composer, Described};
pub use self::julia::{Julia, JuliaNames, JuliaThread, Runtime, julia_roots};
pub use self::python::Phase;
use self::rules::{Code, Cursor, Rules};
pub use self::search::in_waiting_frame;
use self::trail::Tracer;
pub use self::trail::Trail;
pub use self::walk::Registers;
use self::walk::{End, NativeFrame, Source, walk};
use crate::guest::{self, mix, on_own_stack};
use crate::loader::modules;

#[linkme::distributed_slice(crate::loader::SYMBOLS)]
static SYMBOLS: &[&str] = &[
    "PyBytes_Type",
    "PyCode_Type",
    "PyGILState_GetThisThreadState",
    "PyUnicode_Type",
    "Py_GetVersion",
    "Py_IsFinalizing",
    "_PyEval_EvalFrameDefault",
    "_PyRuntime",
    "_Py_DecRefShared",
    "_Py_ForgetReference",
    "_Py_IsFinalizing",
    "ijl_atexit_hook",
    "ijl_toplevel_eval_in",
    "ijl_ver_string",
    "jl_atexit_hook",
    "jl_filename",
    "jl_getFunctionInfo_impl",
    "jl_image_pointers",
    "jl_lineno",
];

#[derive(Default)]
pub struct Unwinder {
    code_map: CodeMap,
    validity: Validity,
    rules: Rules,
    described: Described,
    own_stack: Option<Range<usize>>,
    not_in_shutdown: search::Acquittal,
}

/// Counts the frames that will be kept, and ends the walk when there are more.
struct Depth {
    kept: usize,
    steps: usize,
}

impl Depth {
    #[inline]
    fn of(depth: usize) -> Self {
        Self { kept: depth, steps: depth.saturating_mul(16).saturating_add(256) }
    }

    #[inline]
    fn admit(&mut self, is_kept: bool) -> ControlFlow<()> {
        let (Some(kept), Some(steps)) = (self.kept.checked_sub(is_kept.into()), self.steps.checked_sub(1)) else {
            return Break(());
        };
        *self = Self { kept, steps };
        Continue(())
    }
}

impl Code {
    #[inline]
    fn tells_sites_apart(self) -> bool {
        matches!(self, Self::Native | Self::Julia)
    }
}

impl Unwinder {
    /// The process as it is now.
    #[inline]
    pub fn code_map(&mut self) -> &CodeMap {
        if self.code_map.generation != modules::generation() || self.own_stack.is_none() {
            self.update();
        }
        &self.code_map
    }

    /// As [`Self::code_map`] last gave it.
    #[inline]
    pub fn latest_code_map(&self) -> &CodeMap {
        &self.code_map
    }

    #[cold]
    fn update(&mut self) {
        on_own_stack(|| {
            self.code_map = CodeMap::current();
            if std::mem::replace(&mut self.validity, self.code_map.validity()) != self.validity {
                (self.rules, self.described, self.not_in_shutdown) = Default::default();
            }
            self.own_stack.get_or_insert_with(walk::own_stack);
        });
    }

    /// Otherwise [`Self::code_map`] has yet to be called on this thread.
    #[inline]
    pub fn knows_stack(&self) -> bool {
        self.own_stack.is_some()
    }

    /// Before another thread takes this over.
    pub fn forget_stack(&mut self) {
        self.own_stack = None;
    }

    /// Equal for two calls only if their Python frames and Julia statements are. Call [`Self::code_map`] first.
    #[inline(always)]
    pub fn source_fingerprint(&self, depth: usize, mut hash: u64) -> u64 {
        if let Some(frames) = self.code_map.python.as_ref().and_then(|python| python.frames()) {
            hash = frames.fingerprint(python_limit(depth), hash);
        }
        if let Some((file, line)) = self.code_map.julia.as_ref().map(|julia| julia.statement()) {
            hash = mix(mix(hash, file as u64), line as u64);
        }
        hash
    }

    /// The same for native frames. `None` if the stack holds something new.
    pub fn fingerprint(&self, start: Registers, depth: usize, seed: u64) -> Option<u64> {
        let mut hash = seed;
        let add = |frame: NativeFrame| {
            if frame.code.tells_sites_apart() {
                hash = mix(hash, frame.address as u64);
            }
        };
        let end = self.walk_known(start, depth, |_, _| (), add)?;
        Some(mix(hash, end as u64))
    }

    /// What tells this stack from any other that starts at the same stack pointer, with the same Python frames.
    pub fn trail(&self, start: Registers, depth: usize) -> Option<Trail> {
        let CodeMap { python, julia, .. } = &self.code_map;
        let has_python_frames = python.as_ref().is_some_and(|python| python.frames().is_some());
        let tracer = RefCell::new(Tracer::new(start, self.own_stack.as_ref()?, has_python_frames && julia.is_none()));
        let note = |source, value| tracer.borrow_mut().note(source, value);
        self.walk_known(start, depth, note, |frame| tracer.borrow_mut().reach(frame.code))?;
        tracer.into_inner().finish()
    }

    #[inline]
    pub fn is_on(&self, trail: &Trail, start: Registers) -> bool {
        self.own_stack.as_ref().is_some_and(|own_stack| trail.is_followed(start, own_stack))
    }

    /// The part of the thread's own stack that its callers' frames are in. Empty on any other stack.
    #[inline]
    pub fn callers_stack(&self) -> Range<usize> {
        let marker = 0_u8;
        let here = &raw const marker as usize;
        self.own_stack
            .as_ref()
            .filter(|own_stack| own_stack.contains(&here))
            .map_or(0..0, |own_stack| here..own_stack.end)
    }

    pub fn is_on_own_stack(&self, start: Registers) -> bool {
        self.own_stack.as_ref().is_some_and(|own_stack| own_stack.contains(&start.sp))
    }

    /// `None` unless the rules that have been learnt reach the stack's end, or the depth.
    #[inline]
    fn walk_known(
        &self,
        start: Registers,
        depth: usize,
        depends_on: impl FnMut(Source, usize),
        mut visit: impl FnMut(NativeFrame),
    ) -> Option<End> {
        let (mut left, mut cursor) = (Depth::of(depth), Cursor::default());
        let known = |address| self.rules.next(&mut cursor, address);
        let end = walk(start, self.own_stack.as_ref()?, known, depends_on, |frame| {
            left.admit(frame.code.tells_sites_apart())?;
            visit(frame);
            Continue(())
        });
        matches!(end, End::Outermost | End::Stopped).then_some(end)
    }

    /// The whole stack. Needs a large stack of its own.
    pub fn capture(&mut self, start: Registers, depth: usize, julia_names: &JuliaNames) -> Stack {
        let (natives, is_cut) = self.native_frames(start, depth);
        Composer { code_map: &self.code_map, described: &mut self.described, julia_names, depth }
            .compose(&natives, is_cut)
    }

    fn native_frames(&mut self, start: Registers, depth: usize) -> (Vec<NativeFrame>, bool) {
        let (mut frames, mut left) = (Vec::new(), Depth::of(depth));
        let end = self.walk_and_learn(start, |frame| {
            left.admit(frame.code.tells_sites_apart())?;
            frames.push(frame);
            Continue(())
        });
        match end {
            // libgcc asks the loader, whose lock a child may have inherited.
            End::NeedsFallback if !guest::fork::is_child() => self.frames_by_libgcc(depth),
            _ => (frames, end != End::Outermost),
        }
    }

    fn frames_by_libgcc(&mut self, depth: usize) -> (Vec<NativeFrame>, bool) {
        // With room for all, since nothing may be abandoned inside libgcc.
        let most = Depth::of(depth).steps;
        let mut found = Vec::with_capacity(most);
        let no_fork = guest::fork::hold_off();
        // SAFETY: libgcc's unwinder may be used from several threads at once.
        unsafe {
            backtrace::trace_unsynchronized(|frame| {
                found.push((frame.ip() as usize, frame.sp() as usize));
                found.len() < most
            });
        }
        drop(no_fork);
        let (mut frames, mut left) = (Vec::new(), Depth::of(depth));
        let walked = found.into_iter().filter(|&(pc, _)| pc != 0).try_for_each(|(pc, sp)| {
            let code = Self::rule(&mut self.rules, &mut self.code_map, pc).code;
            left.admit(code.tells_sites_apart())?;
            frames.push(NativeFrame { address: pc - 1, code, sp });
            Continue(())
        });
        (frames, walked.is_break())
    }

    fn walk_and_learn(&mut self, start: Registers, visit: impl FnMut(NativeFrame) -> ControlFlow<()>) -> End {
        let own_stack = self.own_stack.clone().unwrap_or_default();
        walk(
            start,
            &own_stack,
            |address| Some(Self::rule(&mut self.rules, &mut self.code_map, address)),
            |_, _| (),
            visit,
        )
    }

    fn rule(rules: &mut Rules, code_map: &mut CodeMap, address: usize) -> rules::Rule {
        rules.get_or_learn(address, || code_map.rule_for(address))
    }
}

/// Enough items for one frame more than is kept, though each may come with a dummy.
fn python_limit(depth: usize) -> usize {
    depth.saturating_mul(2).saturating_add(2)
}
