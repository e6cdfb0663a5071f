//! Functions whose calls pass unrecorded, such as a variant that is newer than we are.
//!
//! Bindings look up every function that they know, so a look-up shows nothing. The program is given a stub, which sets a flag
//! and jumps on. That needs no knowledge of the arguments:
//!
//! ```text
//!  stub 3:   CALLED[3] = true;  jump to REALS[3]
//! ```

use std::arch::naked_asm;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

use crate::guest::ProcessLock;

const STUBS: usize = 64;
const STUB_BYTES: usize = 32;

static REALS: [AtomicUsize; STUBS] = [const { AtomicUsize::new(0) }; STUBS];
static CALLED: [AtomicBool; STUBS] = [const { AtomicBool::new(false) }; STUBS];
/// By stub. Those that have none are taken to be called.
static FUNCTIONS: ProcessLock<Functions> = ProcessLock::new(Functions { with_stubs: Vec::new(), without: Vec::new() });

struct Functions {
    with_stubs: Vec<String>,
    without: Vec<String>,
}

/// What to give the program in place of `real`. The same function always gets the same stub.
pub(super) fn stub_for(function: &str, real: usize) -> usize {
    let mut functions = FUNCTIONS.lock();
    let names = &mut functions.with_stubs;
    let is_same = |&stub: &usize| names[stub] == function && REALS[stub].load(Relaxed) == real;
    let stub = (0..names.len()).find(is_same).unwrap_or(names.len());
    if stub == STUBS {
        drop(functions);
        take_as_called(function);
        return real;
    }
    if stub == names.len() {
        names.push(function.into());
        REALS[stub].store(real, Release);
    }
    stubs as *const () as usize + stub * STUB_BYTES
}

pub(super) fn take_as_called(function: &str) {
    let names = &mut FUNCTIONS.lock().without;
    if !names.iter().any(|known| known == function) {
        names.push(function.into());
    }
}

pub fn called() -> Vec<String> {
    let functions = FUNCTIONS.lock();
    let called = functions.with_stubs.iter().zip(&CALLED).filter(|(_, is_called)| is_called.load(Relaxed));
    called.map(|(name, _)| name).chain(&functions.without).cloned().collect()
}

/// They leave the stack and every argument as they are. On Arm that includes x16, which a lazy binding needs.
#[unsafe(naked)]
unsafe extern "C" fn stubs() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        ".set .Lculeak_stub, 0",
        ".rept {stubs}",
        "2:",
        "endbr64",
        "mov byte ptr [rip + {called} + .Lculeak_stub], 1",
        "jmp qword ptr [rip + {reals} + 8 * .Lculeak_stub]",
        ".org 2b + {bytes}, 0xcc",
        ".set .Lculeak_stub, .Lculeak_stub + 1",
        ".endr",
        ".cfi_endproc",
        stubs = const STUBS, bytes = const STUB_BYTES, called = sym CALLED, reals = sym REALS,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        ".set .Lculeak_stub, 0",
        ".rept {stubs}",
        "2:",
        "hint #34",
        "mov w9, #1",
        "adrp x17, {called} + .Lculeak_stub",
        "strb w9, [x17, :lo12:{called} + .Lculeak_stub]",
        "adrp x17, {reals} + 8 * .Lculeak_stub",
        "ldr x17, [x17, :lo12:{reals} + 8 * .Lculeak_stub]",
        "br x17",
        ".org 2b + {bytes}",
        ".set .Lculeak_stub, .Lculeak_stub + 1",
        ".endr",
        ".cfi_endproc",
        stubs = const STUBS, bytes = const STUB_BYTES, called = sym CALLED, reals = sym REALS,
    );
}
