//! The edge between C and Rust: status codes, pointer arguments, and the macro that exports a function.

use std::ffi::{CStr, c_char};
use std::fs::OpenOptions;
use std::io::Write;
use std::mem::MaybeUninit;

use crate::{config::config, lifetime, log};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    InvalidValue = 1,
    OutOfMemory = 2,
    NotInitialized = 3,
    Deinitialized = 4,
    NoDevice = 100,
    InvalidDevice = 101,
    InvalidContext = 201,
    FileNotFound = 301,
    InvalidHandle = 400,
    IllegalState = 401,
    NotFound = 500,
    ContextDestroyed = 709,
    AlreadyRegistered = 712,
    NotRegistered = 713,
    CaptureUnsupported = 900,
    CaptureInvalidated = 901,
}

pub type Result<T = ()> = std::result::Result<T, Error>;
pub type Handle = u64;

/// Where the caller wants an answer written. It may be null.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    /// Makes nothing if there is nowhere to put it.
    pub fn fill(self, make: impl FnOnce() -> Result<T>) -> Result {
        self.0.ok_or(Error::InvalidValue)?.write(make()?);
        Ok(())
    }

    pub fn set(self, value: T) -> Result {
        self.fill(|| Ok(value))
    }

    pub fn set_if_wanted(self, value: T) {
        let _ = self.set(value);
    }
}

/// A C string from the caller. It may be null.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> Result<&str> {
        require(!self.0.is_null())?;
        // SAFETY: CUDA's functions take strings that end in NUL and outlive the call.
        unsafe { CStr::from_ptr(self.0) }.to_str().map_err(|_| Error::InvalidValue)
    }
}

pub fn require(valid: bool) -> Result {
    if valid { Ok(()) } else { Err(Error::InvalidValue) }
}

pub struct Export {
    pub name: &'static str,
    /// The CUDA version that brought this variant.
    pub since: i32,
    pub address: *const (),
}

/// Exports each function under all of its `name @ version` pairs, and lists them in `EXPORTS` for `cuGetProcAddress`.
macro_rules! api {
    (@export [$($name:ident)+] $parameters:tt $body:block) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name $parameters -> u32 {
            $crate::api::answer(stringify!($name), || $body)
        }
    )+};
    ($($(#[$doc:meta])* fn $($name:ident @ $since:literal)|+ ($($parameters:tt)*) $body:block)*) => {
        $(api!(@export [$($name)+] ($($parameters)*) $body);)*

        pub const EXPORTS: &[$crate::api::Export] = &[
            $($($crate::api::Export { name: stringify!($name), since: $since, address: $name as *const () },)+)*
        ];
    };
}
pub(crate) use api;

#[inline]
pub fn answer(name: &str, call: impl FnOnce() -> Result) -> u32 {
    // Tests watch errno to see whether the preloaded library changes it, so the driver must not.
    // SAFETY: errno's place is valid for as long as the thread lives.
    let (place, errno) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    if let Some(path) = &config().log {
        append_to_file(path, &format!("{name}\n"));
    }
    let result = lifetime::admit(name).and_then(|()| call().inspect_err(|&error| log::add(name, error)));
    // SAFETY: as above.
    unsafe { *place = errno };
    result.map_or_else(|error| error as u32, |()| 0)
}

/// Keeps no descriptor open, because some programs close them all.
#[cold]
pub fn append_to_file(path: &str, text: &str) {
    if let Ok(mut file) = OpenOptions::new().create(true).append(true).open(path) {
        let _ = file.write_all(text.as_bytes());
    }
}
