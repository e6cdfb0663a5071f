//! cuDNN: handles, convolutions, the algorithm search and a little of the backend API. Descriptors hold nothing.

use crate::cudnn_log::trace;
use crate::driver::Resource;
use crate::handles::Library;
use crate::{Result, library};

pub const BAD_PARAM: u32 = 2000;
const CUDNN: Library = Library { handle_bytes: 8 << 20, no_memory: 4004, invalid: BAD_PARAM };

const ALGORITHMS: i32 = 8;
const MESSAGES_PER_CONVOLUTION: usize = 16;
/// What a search borrows when its caller gives it no workspace.
const SEARCH_BYTES: u64 = 256 << 20;

#[derive(Default)]
#[repr(C)]
struct Performance {
    algorithm: i32,
    status: u32,
    milliseconds: f32,
    memory: u64,
    rest: [i32; 5],
}

fn search(handle: usize, wanted: i32, found: Option<&mut i32>, results: *mut Performance) -> Result {
    let found = found.filter(|_| wanted > 0 && !results.is_null()).ok_or(BAD_PARAM)?;
    *found = wanted.min(ALGORITHMS);
    (0..*found).try_for_each(|algorithm| {
        let result = Performance { algorithm, milliseconds: algorithm as f32 + 1.0, ..Performance::default() };
        // SAFETY: the caller has room for `wanted` results.
        unsafe { results.add(algorithm as usize).write_unaligned(result) };
        CUDNN.compute(handle)
    })
}

fn describe(out: Option<&mut Option<Box<u64>>>) -> Result {
    // What was there is not ours to drop.
    out.map(|out| std::mem::forget(out.replace(Box::new(0)))).ok_or(BAD_PARAM)
}

#[unsafe(no_mangle)]
extern "C" fn cudnnGetVersion() -> usize {
    92000
}

library! {
    fn cudnnCreate(out: Option<&mut usize>) {
        trace("cudnnCreate", 0);
        CUDNN.create(out)
    }

    fn cudnnDestroy(handle: usize) {
        trace("cudnnDestroy", handle);
        CUDNN.destroy(handle)
    }

    fn cudnnCreateTensorDescriptor | cudnnCreateFilterDescriptor | cudnnCreateConvolutionDescriptor
        (out: Option<&mut Option<Box<u64>>>)
    {
        describe(out)
    }

    fn cudnnBackendCreateDescriptor(_kind: u32, out: Option<&mut Option<Box<u64>>>) {
        describe(out)
    }

    fn cudnnDestroyTensorDescriptor | cudnnDestroyFilterDescriptor | cudnnDestroyConvolutionDescriptor
        | cudnnBackendDestroyDescriptor(_descriptor: Option<Box<u64>>)
    {
        Ok(())
    }

    fn cudnnSetTensor4dDescriptor | cudnnSetFilter4dDescriptor | cudnnSetConvolution2dDescriptor
        | cudnnBackendSetAttribute | cudnnBackendFinalize(descriptor: Option<&u64>)
    {
        trace("cudnnSetDescriptor", 0);
        descriptor.map(drop).ok_or(BAD_PARAM)
    }

    /// Every list is as long as its caller asks, up to the number of algorithms.
    fn cudnnBackendGetAttribute(descriptor: Option<&u64>, _name: u32, _type: u32, room: i64, count: Option<&mut i64>) {
        if let Some(count) = count {
            *count = if room == 0 { ALGORITHMS.into() } else { room.min(ALGORITHMS.into()) };
        }
        descriptor.map(drop).ok_or(BAD_PARAM)
    }

    fn cudnnConvolutionForward | cudnnBackendExecute(handle: usize) {
        (0..MESSAGES_PER_CONVOLUTION).for_each(|_| trace("cudnnBackendExecute", handle));
        CUDNN.compute(handle)
    }

    fn cudnnFindConvolutionForwardAlgorithm | cudnnFindConvolutionBackwardDataAlgorithm
        | cudnnFindConvolutionBackwardFilterAlgorithm(
        handle: usize, _a: usize, _b: usize, _convolution: usize, _c: usize,
        wanted: i32, found: Option<&mut i32>, results: *mut Performance,
    ) {
        trace("cudnnFindConvolutionAlgorithm", handle);
        let _workspace = Resource::memory(SEARCH_BYTES).map_err(|status| CUDNN.translate(status))?;
        search(handle, wanted, found, results)
    }

    fn cudnnFindConvolutionForwardAlgorithmEx | cudnnFindConvolutionBackwardDataAlgorithmEx
        | cudnnFindConvolutionBackwardFilterAlgorithmEx(
        handle: usize, _a: usize, _a_data: usize, _b: usize, _b_data: usize, _convolution: usize,
        _c: usize, _c_data: usize, wanted: i32, found: Option<&mut i32>, results: *mut Performance,
    ) {
        trace("cudnnFindConvolutionAlgorithmEx", handle);
        search(handle, wanted, found, results)
    }
}
