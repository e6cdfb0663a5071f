//! Where the program's pointers start from.

use std::ops::Range;

use culeak_record::Uncertainty;

use super::heap::Allocator;
use super::memory::Memory;
use super::threads::{Role, Thread};
use super::{is_programs, registers};
use crate::guest::page_bytes;
use crate::loader::Modules;

#[derive(Default)]
pub struct Roots {
    /// Globals, thread-local variables and the values of `pthread` keys.
    pub variables: Vec<Range<usize>>,
    /// The parts of the stacks that are in use.
    pub frames: Vec<Range<usize>>,
    pub registers: Vec<usize>,
    /// All of each stack, and anyone's globals and thread-local variables. No pointer is followed into those.
    pub closed: Vec<Range<usize>>,
    /// Why some root could not be read.
    pub gap: Option<Uncertainty>,
}

impl Roots {
    /// `exit_call` is the stack pointer of the exiting thread, if any of the program's frames is left on it.
    pub fn find(memory: &mut Memory, modules: &Modules, threads: &[Thread], exit_call: Option<usize>) -> Self {
        let mut roots = Self::default();
        for module in &modules.list {
            for globals in &module.writable {
                roots.closed.push(globals.start..globals.end.next_multiple_of(page_bytes()));
                // What was protected once it had been relocated has only the loader's pointers.
                let start =
                    if module.protected.contains(&globals.start) { module.protected.end } else { globals.start };
                if is_programs(module) && start < globals.end {
                    roots.variables.push(start..globals.end);
                }
            }
        }
        for thread in threads {
            if roots.add_thread(memory, modules, thread, exit_call).is_none() && thread.role != Role::Drivers {
                roots.gap = Some(Uncertainty::Thread);
            }
        }
        roots
    }

    fn add_variables(&mut self, range: Range<usize>, are_programs: bool) {
        if range.is_empty() {
            return;
        }
        self.closed.push(range.clone());
        if are_programs {
            self.variables.push(range);
        }
    }

    /// `None` if it may have a pointer that cannot be seen.
    fn add_thread(
        &mut self,
        memory: &mut Memory,
        modules: &Modules,
        thread: &Thread,
        exit_call: Option<usize>,
    ) -> Option<()> {
        let stack = thread.stack(memory)?;
        self.closed.push(stack.clone());
        let is_programs_thread = thread.role != Role::Drivers;
        self.add_variables(thread.keys()?, is_programs_thread);
        for module in modules.list.iter().filter(|module| module.thread_locals.is_some()) {
            self.add_variables(thread.variables(memory, module)?, is_programs_thread && is_programs(module));
        }
        let stack_pointer = match (&thread.role, exit_call) {
            (Role::Drivers, _) | (Role::Exiting, None) => return Some(()),
            (Role::Running, _) => return None,
            (Role::Exiting, Some(stack_pointer)) => stack_pointer,
            (Role::Waiting(wait), _) => wait.stack_pointer,
        };
        // It is in a coroutine or a signal handler, on a stack whose end is not known.
        if !stack.contains(&stack_pointer) {
            return None;
        }
        self.frames.push(stack_pointer..stack.end);
        let Role::Waiting(wait) = &thread.role else { return Some(()) };
        self.registers.extend(&wait.arguments);
        (!registers::may_hide_a_pointer(memory, modules, wait.resumes_at, stack_pointer..stack.end)).then_some(())
    }
}

pub fn of_allocator(memory: &mut Memory, modules: &Modules, threads: &[Thread]) -> Option<Allocator> {
    let libc = modules.definer("malloc")?;
    let thread_locals = threads.iter().filter_map(|thread| thread.variables(memory, libc)).collect();
    Some(Allocator { globals: libc.writable.clone(), thread_locals })
}
