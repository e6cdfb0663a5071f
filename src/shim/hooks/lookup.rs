//! `cuGetProcAddress`, by which the runtime and most libraries find the driver's functions, itself included.

use std::ffi::c_char;

use super::calls::SUCCESS;
use crate::guest::readable::Window;
use crate::guest::{contain, keep_errno};
use crate::intercept::{Any, Call, Ptr, Status, hooks};
use crate::loader::lookup;

const LONGEST_NAME: usize = 256;

hooks! {
    fn cuGetProcAddress(name: Ptr<c_char>, function: Ptr<usize>, version: Any, flags: Any) -> Status = |call|
        wrap_answer(call, name, function);
    fn cuGetProcAddress_v2(name: Ptr<c_char>, function: Ptr<usize>, version: Any, flags: Any, found: Any) -> Status = |call|
        wrap_answer(call, name, function);
}

fn wrap_answer(call: Call<Status>, name: Ptr<c_char>, function: Ptr<usize>) -> Status {
    let status = (call.forward)();
    let wrap = |address| {
        let name = String::from_utf8(Window::default().text(name.address(), LONGEST_NAME)?).ok()?;
        Some(lookup::by_address(&name, address))
    };
    if status == SUCCESS {
        function.replace(|address| keep_errno(|| contain(|| wrap(address))).flatten().unwrap_or(address));
    }
    status
}
