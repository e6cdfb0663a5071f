//! Whether a waiting thread may have a pointer in a register, where the scan cannot see it.
//!
//! Only a debugger can read another thread's registers, and stopping the thread would cut its system call short. But the
//! thread waits inside a call to libc, so the program's values can only be in the registers that calls preserve. A function
//! saves each of those on the stack before it uses it, and its unwind table says so. So nothing is hidden in a register that
//! libc has saved, as its condition variables do with all, or in one that none of the program's functions on the stack uses.

use std::ops::Range;

use culeak_report::recording;

use super::memory::{Memory, WORD};
use crate::loader::{Module, Modules};
use crate::stack::{FrameLayout, PRESERVED_REGISTERS, frame_layout};

/// No chain of calls inside libc is longer.
const MOST_FRAMES: usize = 32;

/// `stack` starts at the thread's stack pointer, and `resumes_at` is its next instruction.
pub fn may_hide_a_pointer(memory: &mut Memory, modules: &Modules, resumes_at: usize, stack: Range<usize>) -> bool {
    let (mut unsaved, mut stack_pointer, mut address) = (PRESERVED_REGISTERS, stack.start, resumes_at);
    for frame in 0..MOST_FRAMES {
        let Some(module) = modules.at(address) else { return true };
        if !recording::is_language_runtime(&String::from_utf8_lossy(module.title())) {
            // A system call of the program's own leaves every register in use.
            if frame == 0 {
                return true;
            }
            break;
        }
        let Some(layout) = layout_at(module, address) else { return true };
        unsaved &= !layout.saved;
        if unsaved == 0 {
            return false;
        }
        let Some((bytes, return_offset)) = layout.bytes.zip(layout.return_offset) else { return true };
        let Some(caller) = memory.word(stack_pointer + return_offset) else { return true };
        (stack_pointer, address) = (stack_pointer + bytes, caller);
    }
    // The frame pointer may be hidden too, so the stack cannot be walked. Any address of code on it may be a caller's.
    let words = (stack_pointer..stack.end).step_by(WORD).filter_map(|slot| memory.word(slot));
    std::iter::once(address).chain(words).any(|address| uses_any(modules, address, unsaved))
}

fn uses_any(modules: &Modules, address: usize, registers: u32) -> bool {
    let Some(module) = modules.list.iter().find(|module| module.code.contains(&address)) else { return false };
    if !super::is_programs(module) {
        return false;
    }
    if !module.is_initial || module.unwind_header.is_none() {
        return true;
    }
    layout_at(module, address).is_some_and(|layout| layout.used & registers != 0)
}

/// Another thread could unload a module while its table is read, unless it came with the program.
fn layout_at(module: &Module, resumes_at: usize) -> Option<FrameLayout> {
    // SAFETY: such a module stays loaded.
    module.is_initial.then(|| unsafe { frame_layout(module, resumes_at - 1) })?
}
