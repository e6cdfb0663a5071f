//! What the sanitizers' runtimes ask of a process as they start. The program's own answers, if it has any, come first.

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
