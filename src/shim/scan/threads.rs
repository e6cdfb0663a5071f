//! What each thread has of its own: its stack, its thread-local variables and the values of its `pthread` keys.
//!
//! No thread is stopped. The kernel tells the stack pointer of one that waits, and where any thread's list of robust mutexes
//! is. That list lies in glibc's descriptor of the thread, which leads to the rest:
//!
//! ```text
//!  │ … stack │ thread-local variables │ … table of those … robust list … keys' values … the stack's bounds … │
//! ```

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use super::memory::{Backing, Memory, WORD};
use crate::guest::thread_pointer;
use crate::loader::Module;

/// From the robust list to the end of the keys' first block and of the table of their other blocks.
const KEYS_BYTES: usize = 832;
/// The stack's bounds are no further than this from the robust list.
const DESCRIPTOR_BYTES: usize = 1536;
/// A thread that is running gets this long to begin to wait.
const NAP: Duration = Duration::from_millis(2);
const NAPS: usize = 50;

#[derive(PartialEq)]
pub struct Thread {
    pub role: Role,
    robust_list: Option<usize>,
}

#[derive(PartialEq)]
pub enum Role {
    Exiting,
    Drivers,
    Running,
    Waiting(Wait),
}

#[derive(PartialEq)]
pub struct Wait {
    /// Those of its system call.
    pub arguments: Vec<usize>,
    pub stack_pointer: usize,
    pub resumes_at: usize,
    /// How often it has left a processor, which tells a later look whether it has run.
    switches: Vec<String>,
}

/// Gives those that are running a moment to come to rest.
pub fn settled() -> Option<Vec<Thread>> {
    for _ in 0..NAPS {
        let threads = all()?;
        if threads.iter().all(|thread| thread.role != Role::Running) {
            return Some(threads);
        }
        std::thread::sleep(NAP);
    }
    all()
}

pub fn all() -> Option<Vec<Thread>> {
    // SAFETY: it has no preconditions.
    let own = unsafe { libc::syscall(libc::SYS_gettid) };
    let program = fs::read("/proc/self/comm").unwrap_or_default();
    let mut threads = Vec::new();
    for task in fs::read_dir("/proc/self/task").ok()? {
        let task = task.ok()?.path();
        let id = task.file_name()?.to_str()?.parse().ok()?;
        let role = if id == own { Some(Role::Exiting) } else { role_of(&task, &program) };
        threads.extend(role.map(|role| Thread { role, robust_list: robust_list_of(id) }));
    }
    Some(threads)
}

/// `None` if it has ended.
fn role_of(task: &Path, program: &[u8]) -> Option<Role> {
    let name = fs::read(task.join("comm")).ok()?;
    // A thread that has not been given a name has the program's.
    if name.starts_with(b"cuda") && name != program {
        return Some(Role::Drivers);
    }
    let status = String::from_utf8_lossy(&fs::read(task.join("status")).ok()?).into_owned();
    if status.contains("State:\tZ") {
        return None;
    }
    let switches = status.lines().filter(|line| line.contains("ctxt_switches")).map(str::to_owned).collect();
    let call = fs::read_to_string(task.join("syscall")).unwrap_or_default();
    let number = |field: &str| usize::from_str_radix(field.strip_prefix("0x")?, 16).ok();
    let numbers: Vec<usize> = call.split_ascii_whitespace().filter_map(number).collect();
    // One that waits for a page has no arguments, and may be anywhere in the program's code.
    let [ref arguments @ .., stack_pointer, resumes_at] = numbers[..] else { return Some(Role::Running) };
    if arguments.is_empty() {
        return Some(Role::Running);
    }
    Some(Role::Waiting(Wait { arguments: arguments.to_vec(), stack_pointer, resumes_at, switches }))
}

/// 0 means the calling thread.
fn robust_list_of(id: libc::c_long) -> Option<usize> {
    let (mut list, mut bytes) = (0_usize, 0_usize);
    // SAFETY: the kernel writes one word to each.
    let status = unsafe { libc::syscall(libc::SYS_get_robust_list, id, &raw mut list, &raw mut bytes) };
    (status == 0 && list != 0).then_some(list)
}

/// Whether the pointer is a `pthread_t`. An empty robust list points to itself.
pub fn is_handle(memory: &mut Memory, pointer: usize) -> bool {
    let Some(own_list) = robust_list_of(0) else { return false };
    // SAFETY: it has no preconditions.
    let list = pointer.wrapping_add(own_list.wrapping_sub(unsafe { libc::pthread_self() } as usize));
    memory.word(list) == Some(list)
}

/// The calling thread's word that leads to its table of thread-local variables.
fn own_table_slot() -> usize {
    if cfg!(target_arch = "x86_64") { thread_pointer() + WORD } else { thread_pointer() }
}

impl Thread {
    pub fn keys(&self) -> Option<Range<usize>> {
        self.robust_list.map(|list| list..list + KEYS_BYTES)
    }

    /// The module's variables in this thread, which are empty until it has used them. `None` if that is not known.
    pub fn variables(&self, memory: &mut Memory, module: &Module) -> Option<Range<usize>> {
        const ENTRY: usize = 2 * WORD;
        const NOT_YET_USED: usize = usize::MAX;
        let Some(variables) = &module.thread_locals else { return Some(0..0) };
        let slot = self.robust_list?.wrapping_add(own_table_slot().wrapping_sub(robust_list_of(0)?));
        let table = memory.word(slot)?;
        if variables.index > memory.word(table.checked_sub(ENTRY)?)? {
            return Some(0..0);
        }
        match memory.word(table + variables.index * ENTRY)? {
            0 | NOT_YET_USED => Some(0..0),
            start => Some(start..start.checked_add(variables.bytes)?),
        }
    }

    /// All of the stack that it was born with.
    pub fn stack(&self, memory: &mut Memory) -> Option<Range<usize>> {
        let list = self.robust_list?;
        for slot in (list + KEYS_BYTES..list + DESCRIPTOR_BYTES).step_by(WORD) {
            let (Some(start), Some(bytes)) = (memory.word(slot), memory.word(slot + WORD)) else { break };
            let Some(end) = start.checked_add(bytes) else { continue };
            // The descriptor lies at the top of the stack.
            if start != 0 && start < list && list < end && end - list < bytes / 2 && memory.region(end - 1).is_some() {
                return Some(start..end);
            }
        }
        // The first thread's descriptor lies elsewhere.
        Some(memory.regions.iter().find(|region| region.backing == Backing::MainStack)?.range.clone())
    }
}
