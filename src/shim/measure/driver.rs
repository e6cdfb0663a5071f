//! Our own questions to the driver. Each is optional, and none makes a context, allocates, launches or waits.

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use culeak_record::DeviceInfo;

use super::log;
use crate::loader::Modules;

pub const DEINITIALIZED: i32 = 4;
/// All of a kernel's arguments together.
pub const MOST_ARGUMENT_BYTES: u64 = 32 << 10;

/// `CUmemLocation`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Location {
    kind: u32,
    id: u32,
}

impl Location {
    const DEVICE: u32 = 1;
    /// A part of a device. The id's first byte is the device.
    const LOCALITY_DOMAIN: u32 = 6;

    pub fn on_device(ordinal: u32) -> Self {
        Self { kind: Self::DEVICE, id: ordinal }
    }

    pub fn device(self) -> Option<u32> {
        match self.kind {
            Self::DEVICE => Some(self.id),
            Self::LOCALITY_DOMAIN => Some(self.id & 0xff),
            _ => None,
        }
    }
}

/// Where a launch's arguments are. It has one or the other.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Arguments {
    /// A pointer to each argument.
    pub each: usize,
    /// Keys and values in turn, which name one buffer that holds them all.
    pub extra: usize,
}

/// `CUDA_KERNEL_NODE_PARAMS`, as it is from CUDA 12 on.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct KernelNode {
    function: u64,
    shape: [u32; 7],
    pub arguments: Arguments,
    kernel: u64,
    context: u64,
}

impl KernelNode {
    pub fn kernel(&self) -> u64 {
        if self.function == 0 { self.kernel } else { self.function }
    }
}

/// `CUDA_MEM_ALLOC_NODE_PARAMS`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct AllocationNode {
    /// A `CUmemPoolProps`.
    pub pool: [u64; 11],
    access: [u64; 2],
    pub bytes: u64,
    pub address: u64,
}

pub enum GraphNode {
    Kernel(u64, Arguments),
    /// The words that describe a copy or a fill.
    Copy(Vec<u64>),
    Allocation(AllocationNode),
    Free(u64),
}

impl AllocationNode {
    pub fn device(&self) -> u32 {
        Location { kind: self.pool[1] as u32, id: (self.pool[1] >> 32) as u32 }.device().unwrap_or(0)
    }
}

macro_rules! driver {
    ($($field:ident = $($name:literal)|+ ($($argument:ty),*);)*) => {
        #[derive(Clone, Copy, Default)]
        pub struct Driver {
            $($field: Option<unsafe extern "C" fn($($argument),*) -> i32>,)*
        }

        #[linkme::distributed_slice(crate::loader::SYMBOLS)]
        static SYMBOLS: &[&str] = &[$($($name,)+)*];

        impl Driver {
            pub fn find(modules: &Modules) -> Self {
                // Past any interposer, whose idea of the device may be its own.
                let module = modules.list.iter().find(|module| module.is_driver()).or_else(|| modules.definer("cuInit"));
                let find = |names: &[&str]| names.iter().find_map(|name| module?.definition(name).filter(|d| d.is_function));
                Self {
                    $($field: find(&[$($name),+]).map(|found| {
                        // SAFETY: this is the signature that the driver's header gives the function.
                        unsafe { std::mem::transmute::<usize, unsafe extern "C" fn($($argument),*) -> i32>(found.range.start) }
                    }),)*
                }
            }
        }
    };
}

driver! {
    current_context = "cuCtxGetCurrent" (&mut u64);
    current_device = "cuCtxGetDevice" (&mut u32);
    stream_context = "cuStreamGetCtx" (u64, &mut u64);
    primary_state = "cuDevicePrimaryCtxGetState" (u32, &mut u32, &mut i32);
    device_count = "cuDeviceGetCount" (&mut u32);
    device_name = "cuDeviceGetName" (&mut [c_char; 256], i32, u32);
    device_uuid = "cuDeviceGetUuid_v2" | "cuDeviceGetUuid" (&mut [u8; 16], u32);
    device_capacity = "cuDeviceTotalMem_v2" (&mut u64, u32);
    memory = "cuMemGetInfo_v2" (&mut u64, &mut u64);
    address_range = "cuMemGetAddressRange_v2" (&mut u64, &mut u64, u64);
    device_pool = "cuDeviceGetMemPool" | "cuDeviceGetDefaultMemPool" (&mut u64, u32);
    pool_attribute = "cuMemPoolGetAttribute" (u64, i32, &mut u64);
    exchange_capture_mode = "cuThreadExchangeStreamCaptureMode" (&mut i32);
    function_attribute = "cuFuncGetAttribute" (&mut i32, i32, u64);
    kernel_attribute = "cuKernelGetAttribute" (&mut i32, i32, u64, u32);
    device_attribute = "cuDeviceGetAttribute" (&mut i32, i32, u32);
    limit = "cuCtxGetLimit" (&mut u64, i32);
    is_capturing = "cuStreamIsCapturing" (u64, &mut u32);
    graph_nodes = "cuGraphGetNodes" (u64, *mut u64, &mut usize);
    node_type = "cuGraphNodeGetType" (u64, &mut u32);
    child_graph = "cuGraphChildGraphNodeGetGraph" (u64, &mut u64);
    kernel_node = "cuGraphKernelNodeGetParams_v2" (u64, &mut KernelNode);
    copy_node = "cuGraphMemcpyNodeGetParams" (u64, usize);
    fill_node = "cuGraphMemsetNodeGetParams" (u64, usize);
    allocation_node = "cuGraphMemAllocNodeGetParams" (u64, &mut AllocationNode);
    free_node = "cuGraphMemFreeNodeGetParams" (u64, &mut u64);
    graph_memory = "cuDeviceGetGraphMemAttribute" (u32, i32, &mut u64);
    function_argument = "cuFuncGetParamInfo" (u64, usize, &mut u64, &mut u64);
    kernel_argument = "cuKernelGetParamInfo" (u64, usize, &mut u64, &mut u64);
    log_position = "cuLogsCurrent" (&mut u32, u32);
    dump_log = "cuLogsDumpToMemory" (&mut u32, *mut c_char, &mut usize, u32);
    destroy_context = "cuCtxDestroy_v2" | "cuCtxDestroy" (u64);
    reset_primary = "cuDevicePrimaryCtxReset_v2" | "cuDevicePrimaryCtxReset" (u32);
}

/// Calls a function that may be missing, and is `Some` if it succeeded. A failure is kept out of the driver's log.
macro_rules! succeeds {
    ($driver:ident.$function:ident, $($argument:expr),*) => {
        $driver.$function.and_then(|function| {
            // SAFETY: pointers are references to locals, and handles are ones that the driver gave out.
            log::unnoticed($driver, || unsafe { function($($argument),*) } == 0).then_some(())
        })
    };
}

impl Driver {
    /// It fails only where the log does too: before the driver has started, and after it has shut down.
    #[inline]
    pub fn current_context(&self) -> Option<u64> {
        let mut handle = 0;
        // SAFETY: the pointer is to a local.
        let status = unsafe { self.current_context?(&mut handle) };
        (status == 0 && handle != 0).then_some(handle)
    }

    /// The number of the log's next entry. `None` before CUDA 12.9.
    pub(super) fn log_position(&self) -> Option<u32> {
        let mut position = 0;
        // SAFETY: the pointer is to a local.
        (unsafe { self.log_position?(&mut position, 0) } == 0).then_some(position)
    }

    /// The log's text from this entry on. It moves the position to the end.
    pub(super) fn log_from(&self, position: &mut u32) -> Option<Vec<u8>> {
        let (mut text, mut bytes) = (vec![0_u8; log::MOST_BYTES + 1], log::MOST_BYTES);
        // SAFETY: the buffer has room for `bytes` and a NUL.
        let status = unsafe { self.dump_log?(position, text.as_mut_ptr().cast(), &mut bytes, 0) };
        text.truncate(bytes);
        (status == 0).then_some(text)
    }

    /// Why no kernel's arguments can be asked for, if that is so.
    pub fn obstacle_to_arguments(&self) -> Option<&'static str> {
        if self.function_argument.is_none() {
            Some("the driver is older than CUDA 12.4")
        } else if self.logs_to_a_file() {
            Some("asking for them would write to CUDA_LOG_FILE")
        } else {
            None
        }
    }

    /// What goes there cannot be taken back, so no question that may well fail is asked.
    fn logs_to_a_file(&self) -> bool {
        static HAS_LOG_FILE: LazyLock<bool> = LazyLock::new(|| std::env::var_os("CUDA_LOG_FILE").is_some());
        self.log_position.is_some() && *HAS_LOG_FILE
    }

    pub fn has_shut_down(&self) -> bool {
        // SAFETY: the pointer is to a local.
        self.current_context.is_some_and(|function| unsafe { function(&mut 0) } == DEINITIALIZED)
    }

    pub fn current_device(&self) -> Option<u32> {
        let mut device = 0;
        succeeds!(self.current_device, &mut device).map(|_| device)
    }

    pub fn stream_context(&self, stream: u64) -> Option<u64> {
        let mut handle = 0;
        succeeds!(self.stream_context, stream, &mut handle).map(|_| handle)
    }

    pub fn is_primary_active(&self, device: u32) -> Option<bool> {
        let mut is_active = 0;
        succeeds!(self.primary_state, device, &mut 0, &mut is_active).map(|_| is_active != 0)
    }

    /// None at all before `cuInit`.
    pub fn device_count(&self) -> Option<u32> {
        let mut count = 0;
        self.device_count.map(|_| succeeds!(self.device_count, &mut count).map_or(0, |_| count))
    }

    pub fn describe(&self, ordinal: u32) -> DeviceInfo {
        let (mut name, mut uuid, mut capacity) = ([0; 256], [0; 16], 0);
        let name = succeeds!(self.device_name, &mut name, 255, ordinal).and_then(|_| {
            Some(CStr::from_bytes_until_nul(&name.map(|letter| letter as u8)).ok()?.to_string_lossy().into_owned())
        });
        let uuid = succeeds!(self.device_uuid, &mut uuid, ordinal).map(|_| {
            let hex = format!("{:032x}", u128::from_be_bytes(uuid));
            format!("GPU-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
        });
        let capacity = succeeds!(self.device_capacity, &mut capacity, ordinal).map(|_| capacity);
        DeviceInfo { ordinal, name, uuid, capacity }
    }

    /// Free and total bytes, of the current context's device, for all processes.
    pub fn memory(&self) -> Option<(u64, u64)> {
        let (mut free, mut total) = (0, 0);
        succeeds!(self.memory, &mut free, &mut total).map(|_| (free, total))
    }

    pub fn allocation_bytes(&self, address: u64) -> Option<u64> {
        let mut bytes = 0;
        succeeds!(self.address_range, &mut 0, &mut bytes, address).map(|_| bytes)
    }

    pub fn device_pool(&self, device: u32) -> Option<u64> {
        let mut pool = 0;
        self.without_capture(|| succeeds!(self.device_pool, &mut pool, device)).map(|_| pool)
    }

    pub fn pool_idle_bytes(&self, pool: u64) -> Option<u64> {
        const RESERVED: i32 = 5;
        const USED: i32 = 7;
        let (mut reserved, mut used) = (0, 0);
        self.without_capture(|| {
            succeeds!(self.pool_attribute, pool, RESERVED, &mut reserved)?;
            succeeds!(self.pool_attribute, pool, USED, &mut used)
        })
        .map(|_| reserved.saturating_sub(used))
    }

    /// What each thread of a kernel needs for its local arrays. A launch takes a `CUkernel` or a `CUfunction`.
    pub fn local_bytes(&self, kernel: u64, device: u32) -> Option<u64> {
        const LOCAL_SIZE_BYTES: i32 = 3;
        if self.logs_to_a_file() {
            return None;
        }
        let mut bytes = 0;
        self.without_capture(|| {
            succeeds!(self.kernel_attribute, &mut bytes, LOCAL_SIZE_BYTES, kernel, device)
                .or_else(|| succeeds!(self.function_attribute, &mut bytes, LOCAL_SIZE_BYTES, kernel))
        })?;
        bytes.try_into().ok()
    }

    /// The most threads that the device can hold at once.
    pub fn resident_threads(&self, device: u32) -> Option<u64> {
        const MULTIPROCESSORS: i32 = 16;
        const THREADS_PER_MULTIPROCESSOR: i32 = 39;
        let (mut multiprocessors, mut threads) = (0, 0);
        succeeds!(self.device_attribute, &mut multiprocessors, MULTIPROCESSORS, device)?;
        succeeds!(self.device_attribute, &mut threads, THREADS_PER_MULTIPROCESSOR, device)?;
        (i64::from(multiprocessors) * i64::from(threads)).try_into().ok()
    }

    /// Also true once the capture has been spoilt, and until it is ended.
    pub fn is_capturing(&self, stream: u64) -> bool {
        let mut status = 0;
        succeeds!(self.is_capturing, stream, &mut status).is_some() && status != 0
    }

    /// Those that allocate or free, in the order in which they were added, with those of child graphs.
    pub fn nodes(&self, graph: u64) -> Vec<GraphNode> {
        const KERNEL: u32 = 0;
        const COPY: u32 = 1;
        const FILL: u32 = 2;
        /// Those of `CUDA_MEMCPY3D`, which is the longer.
        const WORDS_OF_A_COPY: usize = 25;
        const CHILD: u32 = 4;
        const ALLOCATION: u32 = 10;
        const FREE: u32 = 11;
        let mut count = 0;
        succeeds!(self.graph_nodes, graph, std::ptr::null_mut(), &mut count);
        let mut handles = vec![0; count];
        let listed =
            (count > 0).then(|| succeeds!(self.graph_nodes, graph, handles.as_mut_ptr(), &mut count)).flatten();
        let read = |&node: &u64| {
            let (mut kind, mut handle, mut allocation) = (0, 0, AllocationNode::default());
            succeeds!(self.node_type, node, &mut kind)?;
            let (mut kernel, mut words) = (KernelNode::default(), [0_u64; WORDS_OF_A_COPY]);
            match kind {
                KERNEL if self.obstacle_to_arguments().is_none() => succeeds!(self.kernel_node, node, &mut kernel)
                    .map(|_| vec![GraphNode::Kernel(kernel.kernel(), kernel.arguments)]),
                COPY => succeeds!(self.copy_node, node, words.as_mut_ptr() as usize)
                    .map(|_| vec![GraphNode::Copy(words.into())]),
                FILL => succeeds!(self.fill_node, node, words.as_mut_ptr() as usize)
                    .map(|_| vec![GraphNode::Copy(words.into())]),
                CHILD => succeeds!(self.child_graph, node, &mut handle).map(|_| self.nodes(handle)),
                ALLOCATION => succeeds!(self.allocation_node, node, &mut allocation)
                    .map(|_| vec![GraphNode::Allocation(allocation)]),
                FREE => succeeds!(self.free_node, node, &mut handle).map(|_| vec![GraphNode::Free(handle)]),
                _ => None,
            }
        };
        handles.iter().take(listed.map_or(0, |_| count)).filter_map(read).flatten().collect()
    }

    /// All that the device has taken for graphs' allocations.
    pub fn graph_reserve(&self, device: u32) -> Option<u64> {
        const RESERVED: i32 = 2;
        let mut bytes = 0;
        self.without_capture(|| succeeds!(self.graph_memory, device, RESERVED, &mut bytes)).map(|_| bytes)
    }

    /// The size of the heap from which the current context's kernels `malloc`.
    pub fn heap_bytes(&self) -> Option<u64> {
        const MALLOC_HEAP_SIZE: i32 = 2;
        self.limit(MALLOC_HEAP_SIZE)
    }

    /// What the current context has reserved for each thread. A launch that needs more raises it for good.
    pub fn stack_bytes(&self) -> Option<u64> {
        const STACK_SIZE: i32 = 0;
        self.limit(STACK_SIZE)
    }

    fn limit(&self, limit: i32) -> Option<u64> {
        let mut bytes = 0;
        self.without_capture(|| succeeds!(self.limit, &mut bytes, limit)).map(|_| bytes)
    }

    /// `None` past the last argument, for a handle of the other kind, and before CUDA 12.4.
    pub fn argument_bytes(&self, kernel: u64, is_function: bool, index: usize) -> Option<u64> {
        let mut bytes = 0;
        self.without_capture(|| match is_function {
            true => succeeds!(self.function_argument, kernel, index, &mut 0, &mut bytes),
            false => succeeds!(self.kernel_argument, kernel, index, &mut 0, &mut bytes),
        })?;
        // A stub or an interposer may say yes to anything.
        Some(bytes).filter(|bytes| (1..=MOST_ARGUMENT_BYTES).contains(bytes))
    }

    /// This and the next are the only calls that change anything. They are for `CULEAK_RESET_AT_EXIT`.
    pub fn reset_primary(&self, device: u32) -> bool {
        succeeds!(self.reset_primary, device).is_some()
    }

    pub fn destroy_context(&self, handle: u64) -> bool {
        succeeds!(self.destroy_context, handle).is_some()
    }

    /// In relaxed mode, a call that the driver thinks unsafe cannot spoil a stream capture.
    fn without_capture<T>(&self, ask: impl FnOnce() -> Option<T>) -> Option<T> {
        const RELAXED: i32 = 2;
        let mut mode = RELAXED;
        let is_exchanged = succeeds!(self.exchange_capture_mode, &mut mode).is_some();
        let answer = ask();
        if is_exchanged {
            succeeds!(self.exchange_capture_mode, &mut mode);
        }
        answer
    }
}
