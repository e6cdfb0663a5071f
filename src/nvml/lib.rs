//! NVML, the only source of a device's memory by process. The library and the command both ask through this.
//!
//! The usual bindings will not do. Drivers 535 before 535.98 changed the size of a process's entry from 24 bytes to 32
//! without a new function name, and so write past the end of a list that was sized by the header. Those drivers are known
//! by which other functions they have. The list is given room for still larger entries, so that one more such driver
//! gives wrong figures at worst.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::transmute_copy;

const SUCCESS: i32 = 0;
const INSUFFICIENT_SIZE: i32 = 7;
const NOT_AVAILABLE: u64 = u64::MAX;

/// An entry begins with the pid in the low half of a word, and then the bytes.
const WORDS_PER_ENTRY: usize = 3;
const WORDS_PER_EARLY_535_ENTRY: usize = 4;
const WORDS_OF_ROOM_PER_ENTRY: usize = 8;

/// The library's own look-ups must not pass through its `dlsym` hook.
pub type Dlsym = unsafe fn(*mut c_void, &CStr) -> Option<usize>;
type ListProcesses = unsafe extern "C" fn(usize, &mut u32, *mut u64) -> i32;

#[derive(Clone, Copy)]
pub struct Nvml {
    shut_down: Option<extern "C" fn() -> i32>,
    count: Option<extern "C" fn(&mut u32) -> i32>,
    by_index: Option<extern "C" fn(u32, &mut usize) -> i32>,
    by_uuid: Option<unsafe extern "C" fn(*const c_char, &mut usize) -> i32>,
    uuid: Option<unsafe extern "C" fn(usize, &mut [u8; 96], u32) -> i32>,
    memory: Option<unsafe extern "C" fn(usize, &mut [u64; 3]) -> i32>,
    memory_v2: Option<unsafe extern "C" fn(usize, &mut [u64; 5]) -> i32>,
    computing: Option<ListProcesses>,
    drawing: Option<ListProcesses>,
    words_per_entry: usize,
}

#[derive(Clone, Copy)]
pub struct Device {
    nvml: Nvml,
    handle: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage {
    pub pid: u32,
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub free: u64,
    /// With what the driver reserves for itself.
    pub used: u64,
}

impl Nvml {
    /// Loads and starts the library, which erases a pending `dlerror`. It is never unloaded.
    pub fn start(dlsym: Dlsym) -> Option<Self> {
        // SAFETY: the name is a C string.
        let library = unsafe { libc::dlopen(c"libnvidia-ml.so.1".as_ptr(), libc::RTLD_NOW) };
        if library.is_null() {
            return None;
        }
        // SAFETY: the handle is `dlopen`'s. Each field's type is an optional pointer to a function with the signature that
        // NVML's header gives, and null is its `None`.
        unsafe {
            let find = |names: &[&CStr]| names.iter().find_map(|name| dlsym(library, name)).unwrap_or(0);
            let is_early_535 = find(&[c"nvmlDeviceGetConfComputeMemSizeInfo"]) != 0
                && find(&[c"nvmlDeviceGetRunningProcessDetailList"]) == 0;
            let start: Option<extern "C" fn() -> i32> = transmute_copy(&find(&[c"nvmlInit_v2"]));
            (start?() == SUCCESS).then(|| Self {
                shut_down: transmute_copy(&find(&[c"nvmlShutdown"])),
                count: transmute_copy(&find(&[c"nvmlDeviceGetCount_v2"])),
                by_index: transmute_copy(&find(&[c"nvmlDeviceGetHandleByIndex_v2"])),
                by_uuid: transmute_copy(&find(&[c"nvmlDeviceGetHandleByUUID"])),
                uuid: transmute_copy(&find(&[c"nvmlDeviceGetUUID"])),
                memory: transmute_copy(&find(&[c"nvmlDeviceGetMemoryInfo"])),
                memory_v2: transmute_copy(&find(&[c"nvmlDeviceGetMemoryInfo_v2"])),
                computing: transmute_copy(&find(&[
                    c"nvmlDeviceGetComputeRunningProcesses_v3",
                    c"nvmlDeviceGetComputeRunningProcesses_v2",
                ])),
                drawing: transmute_copy(&find(&[
                    c"nvmlDeviceGetGraphicsRunningProcesses_v3",
                    c"nvmlDeviceGetGraphicsRunningProcesses_v2",
                ])),
                words_per_entry: if is_early_535 { WORDS_PER_EARLY_535_ENTRY } else { WORDS_PER_ENTRY },
            })
        }
    }

    /// Closes the devices. Their functions fail from then on.
    pub fn shut_down(self) {
        self.shut_down.map(|shut_down| shut_down());
    }

    pub fn devices(self) -> impl Iterator<Item = Device> {
        let mut count = 0;
        self.count.map(|ask| ask(&mut count));
        (0..count).filter_map(move |index| {
            let mut handle = 0;
            (self.by_index?(index, &mut handle) == SUCCESS).then_some(Device { nvml: self, handle })
        })
    }

    pub fn device(self, uuid: &str) -> Option<Device> {
        let (uuid, mut handle) = (CString::new(uuid).ok()?, 0);
        // SAFETY: the UUID is a C string.
        (unsafe { self.by_uuid?(uuid.as_ptr(), &mut handle) } == SUCCESS).then_some(Device { nvml: self, handle })
    }
}

impl Device {
    pub fn uuid(&self) -> Option<String> {
        let mut text = [0; 96];
        // SAFETY: the handle is NVML's, and the length is the buffer's.
        if unsafe { self.nvml.uuid?(self.handle, &mut text, 96) } != SUCCESS {
            return None;
        }
        Some(CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy().into_owned())
    }

    pub fn memory(&self) -> Option<Memory> {
        let mut figures = [0; 3];
        // SAFETY: the handle is NVML's, and the structure is three numbers.
        let status = unsafe { self.nvml.memory?(self.handle, &mut figures) };
        let [_total, free, used] = figures;
        (status == SUCCESS).then_some(Memory { free, used })
    }

    /// What processes have allocated, without what the driver reserves. It needs driver 510 or later.
    pub fn allocated_bytes(&self) -> Option<u64> {
        // The structure begins with its version and its size.
        let mut figures = [2 << 24 | 40, 0, 0, 0, 0];
        // SAFETY: the handle is NVML's, and the structure is five words.
        let status = unsafe { self.nvml.memory_v2?(self.handle, &mut figures) };
        let [_version, _total, _reserved, _free, used] = figures;
        (status == SUCCESS).then_some(used)
    }

    /// The processes that have a CUDA context.
    pub fn processes(&self) -> Option<Vec<Usage>> {
        self.list(self.nvml.computing?)
    }

    /// What is allocated and listed under no process. `None` if a process changed its use meanwhile, since it would seem
    /// to have lost the difference.
    pub fn ownerless_bytes(&self) -> Option<u64> {
        let listed = || {
            let mut all = self.processes()?;
            all.extend(self.nvml.drawing.and_then(|drawing| self.list(drawing)).unwrap_or_default());
            // A process that computes and draws is in both lists.
            all.sort_unstable();
            all.dedup();
            Some(all)
        };
        let (before, allocated, after) = (listed()?, self.allocated_bytes()?, listed()?);
        let owned = after.iter().try_fold(0_u64, |sum, usage| Some(sum.saturating_add(usage.bytes?)))?;
        (before == after).then_some(allocated.saturating_sub(owned))
    }

    fn list(&self, list: ListProcesses) -> Option<Vec<Usage>> {
        for room in [64, 4096] {
            let (mut words, mut count) = (vec![0; room * WORDS_OF_ROOM_PER_ENTRY], room as u32);
            // SAFETY: the handle is NVML's, and there is room for `count` entries.
            match unsafe { list(self.handle, &mut count, words.as_mut_ptr()) } {
                INSUFFICIENT_SIZE => continue,
                SUCCESS => {}
                _ => return None,
            }
            let usage =
                |entry: &[u64]| Usage { pid: entry[0] as u32, bytes: (entry[1] != NOT_AVAILABLE).then_some(entry[1]) };
            return Some(words.chunks_exact(self.nvml.words_per_entry).take(count as usize).map(usage).collect());
        }
        None
    }
}
