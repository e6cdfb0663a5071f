//! `cuGetProcAddress`, by which the runtime and most libraries find the driver's functions, itself included.

use std::ffi::{CStr, c_char};

use super::calls::SUCCESS;
use crate::guest::{contain, keep_errno};
use crate::intercept::{Any, Call, Ptr, Status, hooks};
use crate::loader::lookup;

hooks! {
    fn cuGetProcAddress(name: Ptr<c_char>, function: Ptr<usize>, version: Any, flags: Any) -> Status = |call|
        wrap_answer(call, name, function);
    fn cuGetProcAddress_v2(name: Ptr<c_char>, function: Ptr<usize>, version: Any, flags: Any, found: Any) -> Status = |call|
        wrap_answer(call, name, function);
}

fn wrap_answer(call: Call<Status>, name: Ptr<c_char>, function: Ptr<usize>) -> Status {
    let status = (call.forward)();
    if status == SUCCESS && name.address() != 0 {
        // SAFETY: the driver has just read it as a C string.
        let name = unsafe { CStr::from_ptr(name.address() as *const c_char) }.to_str().unwrap_or_default();
        function.replace(|address| keep_errno(|| contain(|| lookup::by_address(name, address))).unwrap_or(address));
    }
    status
}
