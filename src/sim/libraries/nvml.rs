//! NVML, which reads the simulated driver's books.
//!
//! | Variable | Effect |
//! |---|---|
//! | `SIMCUDA_NVML=off` | it fails to start |
//! | `SIMCUDA_NVML=foreign` | it lists pids of another namespace, as it does in some containers |
//! | `SIMCUDA_NVML=merged` | it lists every process under the same pid |
//! | `SIMCUDA_NVML=mig` | each device is a MIG device, whose UUID begins with `MIG-` |
//! | `SIMCUDA_NVML=early_535` | a process's entry has 32 bytes. Such a library also exports [`nvmlDeviceGetConfComputeMemSizeInfo`] and not [`nvmlDeviceGetRunningProcessDetailList`], which is up to how it is linked |
//! | `SIMCUDA_NVML_MS` | each list of processes takes this long |
//! | `SIMCUDA_NVML_LOG` | a file that gains a line for each list |
//! | `SIMCUDA_OTHER_PROCESSES` | among how many processes `SIMCUDA_OTHER_BYTES` is shared out (1) |
//! | `SIMCUDA_UNLISTED_BYTES` | what a job that is not listed yet has taken |

use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use crate::{Result, driver, library};

const INVALID_ARGUMENT: u32 = 2;
const NOT_SUPPORTED: u32 = 3;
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
    let family = if *MODE == "mig" { "MIG" } else { "GPU" };
    Some(format!("{family}-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]))
}

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok()?.parse().ok()
}

/// Pids and bytes.
fn users(device: usize) -> Result<Vec<(u32, u64)>> {
    let [.., own, others] = books(device)?;
    let own_pid = match MODE.as_str() {
        "foreign" => FOREIGN_PID,
        "merged" => OTHER_PID,
        _ => std::process::id(),
    };
    let sharers = number("SIMCUDA_OTHER_PROCESSES").unwrap_or(1);
    let others = (OTHER_PID..).take(sharers as usize).map(|pid| (pid, others / sharers));
    Ok(others.chain([(own_pid, own)]).filter(|&(_, bytes)| bytes > 0).collect())
}

fn take_time() {
    if let Some(path) = std::env::var_os("SIMCUDA_NVML_LOG") {
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .and_then(|mut log| log.write_all(b"list\n"))
            .unwrap();
    }
    if let Some(milliseconds) = number("SIMCUDA_NVML_MS") {
        std::thread::sleep(Duration::from_millis(milliseconds));
    }
}

/// Each entry has so many `words`.
fn list_users(device: usize, count: Option<&mut u32>, entries: *mut u64, words: usize) -> Result {
    take_time();
    let (count, users) = (count.ok_or(INVALID_ARGUMENT)?, users(device)?);
    let room = std::mem::replace(count, users.len() as u32);
    if room < *count || (entries.is_null() && *count > 0) {
        return Err(INSUFFICIENT_SIZE);
    }
    for (index, (pid, bytes)) in users.into_iter().enumerate() {
        // The pid, its bytes, two MIG instances, and the bytes that are protected.
        let entry = [pid.into(), bytes, u64::MAX, 0];
        // SAFETY: the caller has room for them all, unless the overrun is what is being simulated.
        unsafe { entries.add(index * words).copy_from_nonoverlapping(entry.as_ptr(), words) };
    }
    Ok(())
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

    fn nvmlDeviceGetHandleByPciBusId_v2(address: *const c_char, device: Option<&mut usize>) {
        let device = device.filter(|_| !address.is_null()).ok_or(INVALID_ARGUMENT)?;
        // SAFETY: NVML's callers pass a string that ends in NUL.
        let address = unsafe { CStr::from_ptr(address) }.to_string_lossy();
        // The address is DOMAIN:BUS:DEVICE, and each device is on the bus of its ordinal.
        let bus = address.split(':').nth(1).ok_or(INVALID_ARGUMENT)?;
        *device = usize::from_str_radix(bus, 16).map_err(|_| INVALID_ARGUMENT)? + 1;
        Ok(())
    }

    fn nvmlDeviceGetMemoryInfo(device: usize, memory: Option<&mut [u64; 3]>) {
        let [total, free, ..] = books(device)?;
        memory.map(|memory| *memory = [total, free, total - free]).ok_or(INVALID_ARGUMENT)
    }

    fn nvmlDeviceGetMemoryInfo_v2(device: usize, memory: Option<&mut [u64; 5]>) {
        let [total, free, ..] = books(device)?;
        let unlisted = number("SIMCUDA_UNLISTED_BYTES").unwrap_or(0);
        let memory = memory.ok_or(INVALID_ARGUMENT)?;
        memory[1..].copy_from_slice(&[total, 0, free.saturating_sub(unlisted), total - free + unlisted]);
        Ok(())
    }

    fn nvmlDeviceGetUUID(device: usize, text: *mut u8, room: u32) {
        let uuid = uuid(device as i32 - 1).filter(|uuid| uuid.len() < room as usize).ok_or(INVALID_ARGUMENT)? + "\0";
        // SAFETY: the caller has room for it.
        unsafe { text.copy_from_nonoverlapping(uuid.as_ptr(), uuid.len()) };
        Ok(())
    }

    fn nvmlDeviceGetConfComputeMemSizeInfo | nvmlDeviceGetRunningProcessDetailList() {
        Err(NOT_SUPPORTED)
    }

    // PyTorch does not start unless these are there.
    fn nvmlDeviceGetNvLinkRemoteDeviceType | nvmlDeviceGetNvLinkRemotePciInfo_v2 | nvmlDeviceGetGpuFabricInfoV
        | nvmlSystemGetCudaDriverVersion_v2 ()
    {
        Err(NOT_SUPPORTED)
    }

    fn nvmlDeviceGetComputeRunningProcesses(device: usize, count: Option<&mut u32>, entries: *mut u64) {
        list_users(device, count, entries, 2)
    }

    fn nvmlDeviceGetComputeRunningProcesses_v2 | nvmlDeviceGetComputeRunningProcesses_v3
        (device: usize, count: Option<&mut u32>, entries: *mut u64)
    {
        list_users(device, count, entries, if *MODE == "early_535" { 4 } else { 3 })
    }
}
