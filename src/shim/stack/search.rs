//! Questions about one particular frame of the calling thread.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;

use super::rules::{Code, Cursor, Step};
use super::walk::{End, NativeFrame, Registers, saved_register_slots, walk};
use super::{Trail, Unwinder};
use crate::guest::readable::Window;
use crate::guest::{self, on_own_stack};

const LONGEST_SEARCH: usize = 1 << 10;
/// Tracing costs more than a search, and is wasted on stacks that keep changing.
const SEARCHES_PER_TRAIL: u32 = 16;

/// A stack in which a search has found nothing.
#[derive(Default)]
pub(super) struct Acquittal {
    /// With the stack pointer at its start.
    trail: Option<(usize, Trail)>,
    searches: u32,
}

/// Tries a test on each frame, with its caller, until it gives an answer.
struct Search<T, F> {
    test: F,
    inner: Option<NativeFrame>,
    steps: usize,
    answer: Option<T>,
}

impl<T, F: Fn(NativeFrame, NativeFrame) -> Option<T>> Search<T, F> {
    fn new(test: F) -> Self {
        Self { test, inner: None, steps: 0, answer: None }
    }

    fn visit(&mut self, frame: NativeFrame) -> ControlFlow<()> {
        self.answer = self.inner.replace(frame).and_then(|inner| (self.test)(inner, frame));
        self.steps += 1;
        if self.answer.is_some() || self.steps == LONGEST_SEARCH { Break(()) } else { Continue(()) }
    }
}

impl Unwinder {
    pub fn is_called_from(&mut self, function: &Range<usize>) -> bool {
        self.search(|_, caller| function.contains(&caller.address).then_some(())).is_some()
    }

    /// Asked at each free. A collection makes thousands from one stack, which is then known by its trail.
    #[inline(never)]
    pub fn is_in_julias_shutdown(&mut self) -> bool {
        let start = Registers::here();
        if self.not_in_shutdown.trail.as_ref().is_some_and(|(sp, trail)| *sp == start.sp && self.is_on(trail, start)) {
            return false;
        }
        let Some(shutdown) = self.code_map.julia.as_ref().map(|julia| julia.shutdown.clone()) else { return false };
        if self.is_called_from(&shutdown) {
            return true;
        }
        self.not_in_shutdown.searches = (self.not_in_shutdown.searches + 1) % SEARCHES_PER_TRAIL;
        if self.not_in_shutdown.searches == 0 && self.is_on_own_stack(start) {
            let mut steps = 0..LONGEST_SEARCH;
            on_own_stack(|| self.walk_and_learn(start, |_| steps.next().map_or(Break(()), |_| Continue(()))));
            self.not_in_shutdown.trail = self.trail(start, LONGEST_SEARCH).map(|trail| (start.sp, trail));
        }
        false
    }

    /// The stack pointer of what the function has called in turn, whose frame has the registers that the function left.
    /// `None` also if no other module's frame called it but the outermost, as when `main` has returned.
    pub fn call_of(&mut self, function: &Range<usize>) -> Option<usize> {
        let stack_pointer = self.search(|callee, frame| function.contains(&frame.address).then_some(callee.sp))?;
        let module = self.code_map().modules.at(function.start)?.clone();
        let is_caller = |frame: NativeFrame| frame.sp > stack_pointer && !module.holds(frame.address);
        self.search(|frame, _| is_caller(frame).then_some(stack_pointer))
    }

    /// An address in the function that called the hook.
    pub fn caller(&mut self) -> Option<usize> {
        self.search(|_, caller| (!matches!(caller.code, Code::Ours | Code::Waiting)).then_some(caller.address))
    }

    /// Whether the address lies in the frame of a hook that is waiting for its real function.
    pub fn is_inside_hook(&mut self, address: usize) -> bool {
        let holder = self.search(|frame, caller| (frame.sp..caller.sp).contains(&address).then_some(frame.code));
        // Where the walk falls short, all that is known is that stacks grow downwards.
        holder.map_or(address > Registers::here().sp, |code| code == Code::Waiting)
    }

    /// True also where the walk cannot tell, as at Arm's trampoline.
    #[inline(never)]
    pub fn may_be_in_signal_handler(&mut self) -> bool {
        let (start, mut has_signal_frame, mut steps) = (Registers::here(), false, 0..LONGEST_SEARCH);
        self.code_map();
        let own_stack = self.own_stack.clone().unwrap_or_default();
        let rule_for = |address| {
            let rule = Self::rule(&mut self.rules, &mut self.code_map, address);
            has_signal_frame |= matches!(rule.step, Step::Signal | Step::Fallback);
            Some(rule)
        };
        on_own_stack(|| {
            walk(start, &own_stack, rule_for, |_, _| (), |_| steps.next().map_or(Break(()), |_| Continue(())))
        });
        has_signal_frame
    }

    /// What the innermost few callers keep in the registers that calls preserve, up to libc's running of exit handlers.
    #[inline(never)]
    pub fn preserved_registers(&mut self) -> Vec<u64> {
        const MOST_CALLERS: usize = 8;
        let (values, callers) = (RefCell::new(Registers::preserved().to_vec()), Cell::new(0));
        let modules = self.code_map().modules.clone();
        let own_stack = self.own_stack.clone().unwrap_or_default();
        self.search(|frame, caller| {
            callers.set(callers.get() + usize::from(!matches!(frame.code, Code::Ours | Code::Waiting)));
            if callers.get() > MOST_CALLERS
                || modules.at(frame.address).is_some_and(|at| at.definition("exit").is_some())
            {
                return Some(());
            }
            let is_on_own_stack = own_stack.contains(&frame.sp) && own_stack.contains(&caller.sp);
            let mut stack = Window::default();
            if is_on_own_stack {
                // SAFETY: the thread's stack is readable from a live frame outwards.
                stack = unsafe { Window::over(frame.sp..own_stack.end) };
            }
            let slots = saved_register_slots(frame.sp..caller.sp).step_by(8);
            values.borrow_mut().extend(slots.filter_map(|slot| stack.word(slot)).map(|value| value as u64));
            None
        });
        let mut values = values.into_inner();
        guest::sanitizers::mark_as_defined(&mut values);
        values
    }

    #[inline(never)]
    fn search<T>(&mut self, test: impl Fn(NativeFrame, NativeFrame) -> Option<T>) -> Option<T> {
        let start = Registers::here();
        self.code_map();
        let mut search = Search::new(&test);
        let mut cursor = Cursor::default();
        let known = |address| self.rules.next(&mut cursor, address);
        if walk(start, self.own_stack.as_ref()?, known, |_, _| (), |frame| search.visit(frame)) == End::Unlearned {
            search = Search::new(&test);
            on_own_stack(|| self.walk_and_learn(start, |frame| search.visit(frame)));
        }
        search.answer
    }
}

/// Calls `wait` with an address in this function's frame, by which [`Unwinder::is_inside_hook`] can look for it later.
#[inline(never)]
pub fn in_waiting_frame(wait: &mut dyn FnMut(usize)) {
    let anchor = 0_u8;
    wait(&raw const anchor as usize);
    // Keeps the frame from being given up by a tail call.
    std::hint::black_box(&anchor);
}
