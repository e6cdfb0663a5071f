//! NVML, which reads the simulated driver's books.
//!
//! `SIMCUDA_NVML=off` makes it fail to start. `foreign` makes it list pids of another namespace, as it does in some
//! containers, and `merged` makes it list every process under the same one.

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use crate::{Result, driver, library};

const INVALID_ARGUMENT: u32 = 2;
const NOT_FOUND: u32 = 6;
const INSUFFICIENT_SIZE: u32 = 7;
const DRIVER_NOT_LOADED: u32 = 9;

/// Above the kernel's limit, so that no real process has them.
const OTHER_PID: u32 = 5_000_000;
const FOREIGN_PID: u32 = 6_000_000;

static MODE: LazyLock<String> = LazyLock::new(|| std::env::var("SIMCUDA_NVML").unwrap_or_default());

type ReadBooks = extern "C" fn(i32, Option<&mut [u8; 16]>, Option<&mut [u64; 4]>) -> bool;

static READ_BOOKS: LazyLock<ReadBooks> = LazyLock::new(|| {
    // SAFETY: the simulated driver defines it so.
    unsafe { std::mem::transmute::<*mut c_void, ReadBooks>(driver::export(c"simcudaBooks")) }
});

/// The total, free, this process's and other processes' bytes. A device's handle is its ordinal plus one.
fn books(device: usize) -> Result<[u64; 4]> {
    let mut books = [0; 4];
    READ_BOOKS(device as i32 - 1, None, Some(&mut books)).then_some(books).ok_or(INVALID_ARGUMENT)
}

fn uuid(ordinal: i32) -> Option<String> {
    let mut bytes = [0; 16];
    let hex = READ_BOOKS(ordinal, Some(&mut bytes), None).then(|| format!("{:032x}", u128::from_be_bytes(bytes)))?;
    Some(format!("GPU-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]))
}

#[repr(C)]
struct Process {
    pid: u32,
    bytes: u64,
    instances: [u32; 2],
}

library! {
    fn nvmlInit_v2 | nvmlInitWithFlags() {
        if *MODE == "off" { Err(DRIVER_NOT_LOADED) } else { Ok(()) }
    }

    fn nvmlShutdown() {
        Ok(())
    }

    fn nvmlDeviceGetCount_v2(count: Option<&mut u32>) {
        count.map(|count| *count = (0..).map_while(uuid).count() as u32).ok_or(INVALID_ARGUMENT)
    }

    fn nvmlDeviceGetHandleByIndex_v2(index: u32, device: Option<&mut usize>) {
        uuid(index as i32).and(device).map(|device| *device = index as usize + 1).ok_or(INVALID_ARGUMENT)
    }

    fn nvmlDeviceGetHandleByUUID(wanted: *const c_char, device: Option<&mut usize>) {
        let device = device.filter(|_| !wanted.is_null()).ok_or(INVALID_ARGUMENT)?;
        // SAFETY: NVML's callers pass a string that ends in NUL.
        let wanted = unsafe { CStr::from_ptr(wanted) }.to_string_lossy();
        *device = (0..).map_while(uuid).position(|uuid| uuid == wanted).ok_or(NOT_FOUND)? + 1;
        Ok(())
    }

    fn nvmlDeviceGetMemoryInfo(device: usize, memory: Option<&mut [u64; 3]>) {
        let [total, free, ..] = books(device)?;
        memory.map(|memory| *memory = [total, free, total - free]).ok_or(INVALID_ARGUMENT)
    }

    fn nvmlDeviceGetComputeRunningProcesses_v2 | nvmlDeviceGetComputeRunningProcesses_v3
        (device: usize, count: Option<&mut u32>, processes: *mut Process)
    {
        let (count, [.., own, others]) = (count.ok_or(INVALID_ARGUMENT)?, books(device)?);
        let own_pid = match MODE.as_str() {
            "foreign" => FOREIGN_PID,
            "merged" => OTHER_PID,
            _ => std::process::id(),
        };
        let users = [(OTHER_PID, others), (own_pid, own)].into_iter().filter(|&(_, bytes)| bytes > 0);
        let room = std::mem::replace(count, users.clone().count() as u32);
        if room < *count || (processes.is_null() && *count > 0) {
            return Err(INSUFFICIENT_SIZE);
        }
        for (index, (pid, bytes)) in users.enumerate() {
            // SAFETY: the caller has room for them all.
            unsafe { processes.add(index).write(Process { pid, bytes, instances: [u32::MAX; 2] }) };
        }
        Ok(())
    }
}
