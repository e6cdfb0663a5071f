//! How a hook is declared. One declaration gives its export, its entry in the loader's table, and its wrappers.
//!
//! ```text
//!  bound to our export ──▶ export ──┐
//!  a rewritten import ──────────────┼──▶ wrapper, bound to one real function ──▶ body ──▶ call.forward
//!  dlsym or cuGetProcAddress ───────┘
//! ```

use crate::guest::readable::Window;

/// Every CUDA library returns an `int`, with 0 for success. An open number, since a newer one may have new codes.
pub type Status = i32;
/// A device address, or an opaque pointer.
pub type Handle = u64;
/// An argument that only passes through, of any integer or pointer type.
pub type Any = usize;

/// The call that reached a hook.
#[derive(Clone, Copy)]
pub struct Call<'a, R> {
    pub name: &'static str,
    pub real: usize,
    /// Calls the real function with the same arguments.
    pub forward: &'a dyn Fn() -> R,
}

/// A pointer that the program passed, which may be null. Only the C ABI makes these.
#[repr(transparent)]
pub struct Ptr<T>(*const T);

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T: Copy> Ptr<T> {
    /// `None` if it cannot be read. That the real function accepted the pointer does not show that it can.
    pub fn get(self) -> Option<T> {
        self.at(0, &mut Window::default())
    }

    /// The same for an element of an array. A window saves asking the kernel about one page again and again.
    pub fn at(self, index: usize, window: &mut Window) -> Option<T> {
        let element = self.0.wrapping_add(index);
        if self.0.is_null() || !window.covers(element as usize, size_of::<T>()) {
            return None;
        }
        // SAFETY: every byte is readable, and any bytes are a valid value of the plain types that hooks declare.
        Some(unsafe { element.read_unaligned() })
    }

    /// Spares the system call of [`Self::get`], where the real function has itself written or read this very value.
    #[inline]
    pub fn touched(self) -> Option<T> {
        // SAFETY: the real function would have faulted first.
        (!self.0.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// For a result, which the real function has written or would write.
    pub fn replace(self, change: impl FnOnce(T) -> T) {
        if let Some(value) = self.touched() {
            // SAFETY: the pointer is not null, and is one that the function writes through.
            unsafe { self.0.cast_mut().write_unaligned(change(value)) };
        }
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }
}

/// What an export returns when no library defines its function. Without us, the program would not have started.
pub trait Missing {
    const RESULT: Self;
}

impl Missing for i32 {
    const RESULT: Self = 500; // CUDA_ERROR_NOT_FOUND
}

impl Missing for u64 {
    const RESULT: Self = 0;
}

impl Missing for () {
    const RESULT: Self = ();
}

/// `fn name | variant(arguments) -> Result = |call| body;` for each function, where the body calls `call.forward` once.
///
/// With `, unless (condition)` after the result, a call for which that holds jumps straight to the real function.
macro_rules! hooks {
    ($(fn $($name:ident)|+ ($($arguments:tt)*) -> $result:ty $(, unless ($passes:expr))? = |$call:ident| $body:expr;)*) => {
        $($crate::intercept::hook!([$($name)+] ($($arguments)*) -> $result, false $(|| $passes)?, $call, $body);)*
    };
}

macro_rules! hook {
    (private $name:ident $arguments:tt -> $result:ty, $call:ident, $body:expr) => {
        $crate::intercept::hook!(@exported_if any(), $name $arguments -> $result, false, $call, $body);
    };
    ([$($name:ident)+] $arguments:tt -> $result:ty, $passes:expr, $call:ident, $body:expr) => {
        $(
            $crate::intercept::hook!(@exported_if not(test), $name $arguments -> $result, $passes, $call, $body);
            const _: () = {
                #[linkme::distributed_slice($crate::loader::HOOKS)]
                static LISTED: &$crate::loader::Hook = &$name::HOOK;
            };
        )+
    };
    (@exported_if $exported:meta, $name:ident ($($argument:ident: $type:ty),* $(,)?) -> $result:ty, $passes:expr, $call:ident, $body:expr) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        mod $name {
            use super::*;

            type Function = unsafe extern "C-unwind" fn($($type),*) -> $result;

            pub static HOOK: $crate::loader::Hook = $crate::loader::Hook::new(stringify!($name), |slot| {
                let wrapper: Function = match slot {
                    0 => wrapper::<0>,
                    1 => wrapper::<1>,
                    2 => wrapper::<2>,
                    3 => wrapper::<3>,
                    4 => wrapper::<4>,
                    5 => wrapper::<5>,
                    6 => wrapper::<6>,
                    _ => wrapper::<7>,
                };
                wrapper as usize
            });

            unsafe extern "C-unwind" fn wrapper<const SLOT: usize>($($argument: $type),*) -> $result {
                // With the same signature, both are reached by a jump that leaves the arguments where they are.
                let next: Function = match $passes {
                    // SAFETY: it is a library's own function of this name.
                    true => unsafe { std::mem::transmute::<usize, Function>(HOOK.real(SLOT)) },
                    false => enter::<SLOT>,
                };
                // SAFETY: it gets the program's own arguments.
                unsafe { next($($argument),*) }
            }

            unsafe extern "C-unwind" fn enter<const SLOT: usize>($($argument: $type),*) -> $result {
                run_body($($argument,)* HOOK.real(SLOT))
            }

            #[inline(never)]
            fn run_body($($argument: $type,)* real: usize) -> $result {
                // SAFETY: `real` is a library's own function of this name, and it gets the program's own arguments.
                let forward = move || unsafe { std::mem::transmute::<usize, Function>(real)($($argument),*) };
                let $call = $crate::intercept::Call { name: HOOK.name, real, forward: &forward };
                $body
            }

            #[cfg($exported)]
            #[unsafe(no_mangle)]
            pub unsafe extern "C-unwind" fn $name($($argument: $type),*) -> $result {
                match HOOK.for_export($crate::recorder::Thread::caller) {
                    // SAFETY: it is one of the wrappers above, or the real function.
                    Some(wrapper) => unsafe { std::mem::transmute::<usize, Function>(wrapper)($($argument),*) },
                    None => <$result as $crate::intercept::Missing>::RESULT,
                }
            }
        }
    };
}

pub(crate) use {hook, hooks};
