//! What memory checkers need to hear from us, so that a clean program stays clean.
//!
//! The sanitizers' runtimes ask as they start. The program's own answers, if it has any, come first.

use std::ffi::c_char;

/// AddressSanitizer refuses to start behind a preloaded library, in case that has a `malloc`. We have none.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}

/// ThreadSanitizer sees our calls of `memcpy` but not our locks, and would report races.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn __tsan_default_suppressions() -> *const c_char {
    c"called_from_lib:libshim.so\n".as_ptr()
}

/// Tells valgrind that these words were read on purpose, though the program may never have set them.
pub fn mark_as_defined(words: &mut [u64]) {
    const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
    tell_valgrind([MAKE_MEM_DEFINED, words.as_mut_ptr() as usize, size_of_val(words), 0, 0, 0]);
}

/// For making a report, which is all safe code. The optimizer has it compare padding in ways that cannot matter, and
/// valgrind would show each of those to the program's user as an error.
pub fn unchecked_by_valgrind<T>(work: impl FnOnce() -> T) -> T {
    const CHANGE_ERR_DISABLEMENT: usize = 0x1801;
    tell_valgrind([CHANGE_ERR_DISABLEMENT, 1, 0, 0, 0, 0]);
    let result = work();
    tell_valgrind([CHANGE_ERR_DISABLEMENT, -1_isize as usize, 0, 0, 0, 0]);
    result
}

/// A request is a run of rotations that adds up to none, which valgrind recognises and a processor just executes.
fn tell_valgrind(request: [usize; 6]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it changes only the flags and the register for the answer.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &request, inout("rdx") 0_usize => _,
        )
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: it changes only the register for the answer.
    unsafe {
        std::arch::asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61", "orr x10, x10, x10",
            in("x4") &request, inout("x3") 0_usize => _,
        )
    };
}
