//! NVML, the only source of a device's memory by process.

use std::ffi::{CStr, CString, c_char};

use crate::loader::real;

const INSUFFICIENT_SIZE: i32 = 7;

#[derive(Clone, Copy)]
pub struct NvmlDevice {
    handle: usize,
    processes: unsafe extern "C" fn(usize, &mut u32, *mut Usage) -> i32,
    memory: Option<unsafe extern "C" fn(usize, &mut [u64; 3]) -> i32>,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Usage {
    pub pid: u32,
    bytes: u64,
    instances: [u32; 2],
}

impl Usage {
    pub fn bytes(&self) -> Option<u64> {
        Some(self.bytes).filter(|&bytes| bytes != u64::MAX)
    }
}

impl NvmlDevice {
    /// Loads the library, which erases a pending `dlerror`.
    pub fn open(uuid: &str) -> Option<Self> {
        let device = Self::load(&CString::new(uuid).ok()?);
        real::clear_dlerror();
        device
    }

    fn load(uuid: &CStr) -> Option<Self> {
        use std::mem::transmute as cast;
        // SAFETY: these are the signatures in NVML's header, and the library is never closed.
        unsafe {
            let library = Some(libc::dlopen(c"libnvidia-ml.so.1".as_ptr(), libc::RTLD_NOW)).filter(|l| !l.is_null())?;
            let find = |name| real::dlsym(library, name);
            let start = cast::<usize, unsafe extern "C" fn() -> i32>(find(c"nvmlInit_v2")?);
            let by_uuid = find(c"nvmlDeviceGetHandleByUUID")?;
            let by_uuid = cast::<usize, unsafe extern "C" fn(*const c_char, &mut usize) -> i32>(by_uuid);
            let processes = find(c"nvmlDeviceGetComputeRunningProcesses_v3")
                .or_else(|| find(c"nvmlDeviceGetComputeRunningProcesses_v2"))?;
            let mut handle = 0;
            (start() == 0 && by_uuid(uuid.as_ptr(), &mut handle) == 0).then(|| Self {
                handle,
                processes: cast::<usize, unsafe extern "C" fn(usize, &mut u32, *mut Usage) -> i32>(processes),
                memory: find(c"nvmlDeviceGetMemoryInfo")
                    .map(|address| cast::<usize, unsafe extern "C" fn(usize, &mut [u64; 3]) -> i32>(address)),
            })
        }
    }

    pub fn processes(&self) -> Option<Vec<Usage>> {
        [64, 4096].into_iter().find_map(|room| {
            let (mut usages, mut count) = (vec![Usage::default(); room as usize], room);
            // SAFETY: there is room for `count` entries.
            let status = unsafe { (self.processes)(self.handle, &mut count, usages.as_mut_ptr()) };
            usages.truncate(count as usize);
            (status != INSUFFICIENT_SIZE).then(|| (status == 0).then_some(usages))
        })?
    }

    /// Free and used bytes.
    pub fn memory(&self) -> Option<(u64, u64)> {
        let mut figures = [0; 3];
        // SAFETY: the structure is three numbers: total, free and used.
        (unsafe { self.memory?(self.handle, &mut figures) } == 0).then_some((figures[1], figures[2]))
    }
}
