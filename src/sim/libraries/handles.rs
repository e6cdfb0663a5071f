//! The handles of cuBLAS, cuBLASLt, cuSOLVER, cuSPARSE and cuRAND. Each takes device memory and an event.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use crate::driver::{self, Resource};
use crate::{Result, library, lock};

const MIB: u64 = 1 << 20;

pub struct Library {
    pub handle_bytes: u64,
    /// The status for a lack of memory.
    pub no_memory: u32,
    /// The status for any other failure.
    pub invalid: u32,
}

const CUBLAS: Library = Library { handle_bytes: 64 * MIB, no_memory: 3, invalid: 1 };
const CUBLAS_LT: Library = Library { handle_bytes: MIB, no_memory: 3, invalid: 1 };
const CUSOLVER: Library = Library { handle_bytes: 16 * MIB, no_memory: 2, invalid: 1 };
const CUSPARSE: Library = Library { handle_bytes: 2 * MIB, no_memory: 2, invalid: 1 };
const CURAND: Library = Library { handle_bytes: 4 * MIB, no_memory: 102, invalid: 101 };

/// A handle is the address of its resources, so `malloc` decides when it is reused.
static HANDLES: Mutex<BTreeMap<usize, Box<[Resource; 2]>>> = Mutex::new(BTreeMap::new());

/// Loaded with the first handle, and never unloaded.
static KERNELS: OnceLock<Resource> = OnceLock::new();

impl Library {
    pub fn create(&self, out: Option<&mut usize>) -> Result {
        let out = out.ok_or(self.invalid)?;
        let made = driver::ensure_context().and_then(|()| {
            if KERNELS.get().is_none() {
                let _ = KERNELS.set(Resource::module()?);
            }
            Ok(Box::new([Resource::memory(self.handle_bytes)?, Resource::event()?]))
        });
        let made = made.map_err(|status| self.translate(status))?;
        *out = made.as_ptr() as usize;
        lock(&HANDLES).insert(*out, made);
        Ok(())
    }

    pub fn replace_memory(&self, handle: usize, bytes: u64) -> Result {
        let memory = Resource::memory(bytes).map_err(|status| self.translate(status))?;
        lock(&HANDLES).get_mut(&handle).ok_or(self.invalid)?[0] = memory;
        Ok(())
    }

    pub fn destroy(&self, handle: usize) -> Result {
        let resources = lock(&HANDLES).remove(&handle);
        resources.map(drop).ok_or(self.invalid)
    }

    pub fn compute(&self, handle: usize) -> Result {
        let known = lock(&HANDLES).contains_key(&handle);
        KERNELS.get().filter(|_| known).ok_or(self.invalid)?.launch().map_err(|status| self.translate(status))
    }

    pub fn translate(&self, driver_status: u32) -> u32 {
        if driver_status == driver::OUT_OF_MEMORY { self.no_memory } else { self.invalid }
    }
}

library! {
    fn cublasCreate_v2(out: Option<&mut usize>) { CUBLAS.create(out) }
    fn cublasDestroy_v2(handle: usize) { CUBLAS.destroy(handle) }
    fn cublasSgemm_v2 | cublasSscal_v2(handle: usize) { CUBLAS.compute(handle) }

    fn cublasLtCreate(out: Option<&mut usize>) { CUBLAS_LT.create(out) }
    fn cublasLtDestroy(handle: usize) { CUBLAS_LT.destroy(handle) }

    fn cusolverDnCreate | cusolverSpCreate(out: Option<&mut usize>) { CUSOLVER.create(out) }
    fn cusolverDnDestroy | cusolverSpDestroy(handle: usize) { CUSOLVER.destroy(handle) }

    fn cusparseCreate(out: Option<&mut usize>) { CUSPARSE.create(out) }
    fn cusparseDestroy(handle: usize) { CUSPARSE.destroy(handle) }

    fn curandCreateGenerator(out: Option<&mut usize>, _kind: u32) { CURAND.create(out) }
    fn curandDestroyGenerator(handle: usize) { CURAND.destroy(handle) }
}
