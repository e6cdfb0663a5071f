//! Steps through the native frames of the calling thread.

use std::arch::asm;
use std::ops::{ControlFlow, Range};

use super::rules::{Code, Rule, Step};
use crate::guest::readable::Window;

const PRESERVED: usize = if cfg!(target_arch = "x86_64") { 6 } else { 10 };

#[derive(Clone, Copy)]
pub struct Registers {
    /// A return address: just past an instruction of the frame's function.
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NativeFrame {
    /// Inside the call instruction.
    pub address: usize,
    pub code: Code,
    /// Where the frame's locals begin.
    pub sp: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Outermost,
    /// The visitor had seen enough.
    Stopped,
    /// A return address has no rule yet.
    Unlearned,
    NeedsFallback,
}

impl Registers {
    /// Valid until the function that this is inlined into returns.
    #[inline(always)]
    pub fn here() -> Self {
        let (pc, sp, fp);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: it only copies registers.
        unsafe {
            asm!("mov rdx, rbp", "mov rcx, rsp", "lea rax, [rip]", out("rax") pc, out("rcx") sp, out("rdx") fp)
        };
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it only copies registers. Claiming the link register makes the function save it first.
        unsafe {
            asm!("mov {}, x29", "mov {}, sp", "adr {}, . + 4", out(reg) fp, out(reg) sp, out(reg) pc, out("x30") _)
        };
        Self { pc, sp, fp }
    }

    /// The other registers that a function must leave as it found them.
    #[inline(always)]
    pub fn preserved() -> [u64; PRESERVED] {
        let mut values = [0; PRESERVED];
        #[cfg(target_arch = "x86_64")]
        // SAFETY: it only stores registers in the array.
        unsafe {
            asm!(
                "mov [rax], rbx", "mov [rax + 8], r12", "mov [rax + 16], r13", "mov [rax + 24], r14", "mov [rax + 32], r15",
                "mov [rax + 40], rbp", in("rax") &mut values,
            )
        };
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it only stores registers in the array.
        unsafe {
            asm!(
                "stp x19, x20, [x0]", "stp x21, x22, [x0, #16]", "stp x23, x24, [x0, #32]", "stp x25, x26, [x0, #48]",
                "stp x27, x28, [x0, #64]", in("x0") &mut values,
            )
        };
        values
    }
}

/// Where a value came from.
#[derive(Clone, Copy)]
pub enum Source {
    /// The frame pointer at the start.
    Register,
    Slot(usize),
}

struct Walker<F> {
    registers: Registers,
    fp_source: Source,
    stack: Window,
    /// Is told of each value that decides where the walk goes.
    depends_on: F,
}

impl<F: FnMut(Source, usize)> Walker<F> {
    #[inline(always)]
    fn step(&mut self, rule: &Rule) -> Option<()> {
        let at = |base: usize, offset: i32| base.wrapping_add_signed(offset as isize);
        let Registers { sp, fp, .. } = self.registers;
        if matches!(rule.step, Step::FromFp | Step::Realigned | Step::Guess) {
            (self.depends_on)(self.fp_source, fp);
        }
        let (end, pc_slot, fp_slot) = match rule.step {
            Step::FromSp | Step::FromFp => {
                let end = at(if rule.step == Step::FromSp { sp } else { fp }, rule.cfa);
                (end, at(end, rule.return_address), (rule.fp != 0).then(|| at(end, rule.fp)))
            }
            Step::Realigned => {
                let end = self.load(at(fp, rule.cfa))?;
                (end, at(end, rule.return_address), Some(at(fp, rule.fp)))
            }
            Step::Signal => (self.load(at(sp, rule.cfa))?, at(sp, rule.return_address), Some(at(sp, rule.fp))),
            Step::Guess if fp >= sp => (at(fp, 16), at(fp, 8), Some(fp)),
            Step::Guess | Step::Fallback | Step::Outermost => return None,
        };
        if let Some(slot) = fp_slot {
            (self.registers.fp, self.fp_source) = (self.stack.word(slot)?, Source::Slot(slot));
        }
        // An interrupted instruction has not run, and may be the first of its function. Its stack may be another one.
        let is_signal = rule.step == Step::Signal;
        self.registers.pc = without_signature(self.load(pc_slot)?).wrapping_add(is_signal.into());
        self.registers.sp = end;
        ((end > sp || is_signal) && self.registers.pc != 0).then_some(())
    }

    #[inline(always)]
    fn load(&mut self, slot: usize) -> Option<usize> {
        self.stack.word(slot).inspect(|&value| (self.depends_on)(Source::Slot(slot), value))
    }
}

/// `own_stack` is the thread's; the frames may lie on a coroutine's instead.
#[inline(always)]
pub fn walk(
    start: Registers,
    own_stack: &Range<usize>,
    mut rule_for: impl FnMut(usize) -> Option<Rule>,
    depends_on: impl FnMut(Source, usize),
    mut visit: impl FnMut(NativeFrame) -> ControlFlow<()>,
) -> End {
    // SAFETY: a stack is readable from a live frame outwards.
    let stack = unsafe {
        if own_stack.contains(&start.sp) { Window::over(start.sp..own_stack.end) } else { Window::around(start.sp) }
    };
    let (mut walker, mut was_guessed) =
        (Walker { registers: start, fp_source: Source::Register, stack, depends_on }, false);
    loop {
        let Registers { pc, sp, .. } = walker.registers;
        let Some(rule) = rule_for(pc) else { return End::Unlearned };
        if rule.step == Step::Fallback {
            return End::NeedsFallback;
        }
        if was_guessed && rule.code == Code::Unknown {
            return End::Outermost;
        }
        if visit(NativeFrame { address: pc - 1, code: rule.code, sp }).is_break() {
            return End::Stopped;
        }
        if walker.step(&if was_guessed { after_guess(rule) } else { rule }).is_none() {
            return End::Outermost;
        }
        was_guessed = rule.step == Step::Guess;
    }
}

/// On Arm a frame's record need not be at its end, so a guess finds the caller's frame pointer but not its stack pointer.
#[inline(always)]
fn after_guess(rule: Rule) -> Rule {
    let has_record = cfg!(target_arch = "aarch64") && rule.step == Step::FromSp && rule.fp != 0;
    if has_record { Rule { step: Step::FromFp, cfa: -rule.fp, ..rule } } else { rule }
}

/// Where in a frame its function saves the preserved registers. On Arm that differs between compilers.
pub fn saved_register_slots(frame: Range<usize>) -> Range<usize> {
    let bytes = if cfg!(target_arch = "x86_64") { 8 * (PRESERVED + 1) } else { 1024 };
    frame.end.saturating_sub(bytes).max(frame.start)..frame.end
}

/// The addresses of the calling thread's stack.
pub fn own_stack() -> Range<usize> {
    /// With no limit on its size, the main stack claims addresses that the heap may come to use.
    const MOST_BYTES: usize = 64 << 20;
    let (mut low, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once they have been filled in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut low, &mut bytes);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    let end = (low as usize + bytes) & !7;
    end - bytes.min(MOST_BYTES).min(end)..end
}

#[cfg(target_arch = "x86_64")]
fn without_signature(address: usize) -> usize {
    address
}

#[cfg(target_arch = "aarch64")]
fn without_signature(mut address: usize) -> usize {
    // SAFETY: this is `xpaclri`, which changes only the link register, and does nothing on older processors.
    unsafe { asm!("hint #7", inout("x30") address, options(nomem, nostack, pure)) };
    address
}
