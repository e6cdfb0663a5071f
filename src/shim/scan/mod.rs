//! Tells what a native program has lost from what it can still reach, as its exit begins.
//!
//! It follows pointers from the program's variables through the heap, as a garbage collector would. But the driver's own heap
//! holds every address, and each stream leads there. So `driver_heap` notes the memory that NVIDIA's code takes, and the scan
//! never enters that.
//!
//! ```text
//!  a global ─▶ a heap block ─┬▶ 0x7f3a40000000    reachable
//!                            └▶ a stream ─╳─▶ the driver's table of all allocations
//! ```
//!
//! Calling a lost buffer reachable would hide a leak, and the reverse would be a false charge. So both need proof. A first pass
//! follows only pointers that are in use, and what it finds is reachable. Two more follow whatever may be a pointer, stale or
//! not. What they do not find either is lost, if every root could be read. Anything else is uncertain, with the reason.

mod bits;
mod containers;
mod driver_heap;
mod glibc;
mod heap;
mod marker;
mod memory;
mod registers;
mod roots;
mod threads;

use std::io;

use culeak_record::{Kind, Step, Uncertainty};
use culeak_report::{group_by, recording};

pub use self::driver_heap::watch_heap_of;
use self::heap::Heap;
use self::marker::{Mark, Marker, Pass};
use self::memory::Memory;
use self::roots::Roots;
use crate::guest::clock;
use crate::ledger::{Ledger, Map, Pointer, Target};
use crate::loader::{Module, Modules, describe};

const MOST_SECONDS: f64 = 60.0;
/// A thread that wakes during a scan may move a pointer past it, so the scan is made again.
const MOST_ATTEMPTS: usize = 4;

/// `exit_call` is the stack pointer of the exiting thread, if any of the program's frames is left on it.
pub fn run(ledger: &Ledger, modules: &Modules, exit_call: Option<usize>) -> io::Result<()> {
    let targets = ledger.pointers.targets()?;
    if targets.is_empty() {
        return Ok(());
    }
    let _plugs = culeak_record::plug_closed_streams();
    let mut scan =
        Scan { modules, exit_call, targets: &targets, marks: Vec::new(), deadline: Deadline::new(MOST_SECONDS) };
    let gap = scan.repeat_until_undisturbed().err();
    let marks = scan.marks;
    let names = names_of_globals(modules, &marks);
    let pointer = |mark| match mark {
        Mark::Reached { root, is_direct } => {
            let mut path = vec![match names.get(&root) {
                Some(name) => Step::Global { module: None, name: name.clone() },
                None if modules.at(root).is_some() => Step::Words { name: "a global".into() },
                None => Step::Words { name: "a thread-local variable".into() },
            }];
            path.extend((!is_direct).then_some(Step::Elsewhere));
            Pointer::Kept(path)
        }
        Mark::Perhaps(reason) => Pointer::Uncertain(reason),
        Mark::None => gap.map_or(Pointer::Lost, Pointer::Uncertain),
    };
    ledger.pointers.note(targets.into_iter().zip(marks.into_iter().map(pointer)));
    Ok(())
}

/// Its methods fail with the reason why a target that has no mark may still not be lost.
struct Scan<'a> {
    modules: &'a Modules,
    exit_call: Option<usize>,
    targets: &'a [Target],
    marks: Vec<Mark>,
    deadline: Deadline,
}

impl Scan<'_> {
    fn repeat_until_undisturbed(&mut self) -> Result<(), Uncertainty> {
        for _ in 0..MOST_ATTEMPTS {
            self.marks = vec![Mark::None; self.targets.len()];
            memory::headroom().ok_or(Uncertainty::OutOfMemory)?;
            let threads = threads::settled().ok_or(Uncertainty::Unreadable)?;
            self.mark(&threads)?;
            if !self.marks.contains(&Mark::None) || threads::all().is_some_and(|now| now == threads) {
                return Ok(());
            }
        }
        Err(Uncertainty::Thread)
    }

    fn mark(&mut self, threads: &[threads::Thread]) -> Result<(), Uncertainty> {
        let mut memory = Memory::open().ok_or(Uncertainty::Unreadable)?;
        let Roots { mut variables, frames, registers, mut closed, mut gap } =
            Roots::find(&mut memory, self.modules, threads, self.exit_call);
        closed.extend(memory.ours.iter().cloned());
        let heap = match roots::of_allocator(&mut memory, self.modules, threads).filter(|_| driver_heap::is_known()) {
            Some(allocator) => Heap::survey(&mut memory, &allocator, closed, &mut self.deadline),
            None => Err(Uncertainty::OtherMalloc),
        };
        // Without the heap, what the variables themselves point to can still be found.
        gap = heap.as_ref().err().copied().or(gap);
        let mut marker = Marker::new(&mut memory, heap.ok(), &mut self.deadline, self.targets, &mut self.marks);
        marker.run(Pass::Proof, &variables, &[])?;
        marker.run(Pass::Stacks, &frames, &registers)?;
        variables.extend(frames);
        marker.run(Pass::Traces, &variables, &registers)?;
        let mut reached = self.targets.iter().zip(&self.marks).filter(|(_, mark)| **mark != Mark::None);
        if reached.any(|(target, _)| may_hide_pointers(&memory, target)) {
            gap = gap.or(Some(Uncertainty::Unreadable));
        }
        gap.map_or(Ok(()), Err)
    }
}

/// Managed memory cannot be read without moving its pages, and the kernel does not read all pinned memory for us.
fn may_hide_pointers(memory: &Memory, target: &Target) -> bool {
    let start = target.range().start;
    let is_unreadable = || memory.region(start).is_some() && memory.words_at::<1>(start).is_none();
    target.kind == Kind::Managed || target.kind.is_pinned() && is_unreadable()
}

struct Deadline {
    seconds: f64,
    steps: usize,
}

impl Deadline {
    fn new(seconds_from_now: f64) -> Self {
        Self { seconds: clock::seconds() + seconds_from_now, steps: 0 }
    }

    /// For each small step. It looks at the clock only now and then.
    #[inline]
    fn check(&mut self) -> Result<(), Uncertainty> {
        const STEPS_PER_LOOK: usize = 1024;
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_PER_LOOK) && clock::seconds() > self.seconds {
            return Err(Uncertainty::OutOfTime);
        }
        Ok(())
    }
}

fn is_programs(module: &Module) -> bool {
    let title = String::from_utf8_lossy(module.title());
    !(module.is_ours() || recording::is_nvidias(&title) || recording::is_language_runtime(&title))
}

fn names_of_globals(modules: &Modules, marks: &[Mark]) -> Map<usize, String> {
    let global = |mark: &Mark| if let Mark::Reached { root, .. } = mark { Some(*root) } else { None };
    let addresses = std::collections::BTreeSet::from_iter(marks.iter().filter_map(global));
    let located = addresses.into_iter().filter_map(|address| Some((modules.at(address)?, address)));
    let mut names = Map::default();
    for in_module in group_by(located, |(module, _)| module.serial) {
        let module = in_module[0].0;
        let offsets: Vec<u64> = in_module.iter().map(|(_, address)| (address - module.base) as u64).collect();
        let variables = recording::variables_at(&describe::module(module, false), &offsets);
        names.extend(in_module.iter().zip(variables).filter_map(|((_, address), name)| Some((*address, name?))));
    }
    names
}
