//! Launches, copies and fills. They check their handles and move no data.

use crate::api::{Error, Handle, Result, api};
use crate::state::state;
use crate::stream;

#[repr(C)]
struct LaunchConfig {
    _sizes: [u32; 7],
    stream: Handle,
}

/// The first launch of a kernel with large local arrays takes memory for all of the device's threads.
fn launch(function: Handle, stream: Handle) -> Result {
    let mut state = state();
    let local_bytes = state.kernels.get(function)?.local_bytes;
    let context = stream::enqueue(&mut state, stream)?;
    state.contexts.size_stacks(context, local_bytes, false)
}

fn transfer(stream: Handle) -> Result {
    stream::enqueue(&mut state(), stream).map(drop)
}

api! {
    fn cuLaunchKernel @ 4000 | cuLaunchKernel_ptsz @ 7000
        | cuLaunchCooperativeKernel @ 9000 | cuLaunchCooperativeKernel_ptsz @ 9000
        (function: Handle, _gx: u32, _gy: u32, _gz: u32, _bx: u32, _by: u32, _bz: u32, _shared: u32, stream: Handle)
    {
        launch(function, stream)
    }

    fn cuLaunchKernelEx @ 11060 | cuLaunchKernelEx_ptsz @ 11060 (config: Option<&LaunchConfig>, function: Handle) {
        launch(function, config.ok_or(Error::InvalidValue)?.stream)
    }

    fn cuMemcpy @ 4000 | cuMemcpy_ptds @ 7000
        | cuMemcpyHtoD_v2 @ 3020 | cuMemcpyHtoD_v2_ptds @ 7000 | cuMemcpyDtoH_v2 @ 3020 | cuMemcpyDtoH_v2_ptds @ 7000
        | cuMemcpyDtoD_v2 @ 3020 | cuMemcpyDtoD_v2_ptds @ 7000 | cuMemsetD8_v2 @ 3020 | cuMemsetD8_v2_ptds @ 7000
        | cuMemsetD32_v2 @ 3020 | cuMemsetD32_v2_ptds @ 7000 | cuMemcpy2D_v2 @ 3020 ()
    {
        transfer(0)
    }

    fn cuMemcpyAsync @ 4000 | cuMemcpyAsync_ptsz @ 7000
        | cuMemcpyHtoDAsync_v2 @ 3020 | cuMemcpyHtoDAsync_v2_ptsz @ 7000
        | cuMemcpyDtoHAsync_v2 @ 3020 | cuMemcpyDtoHAsync_v2_ptsz @ 7000
        | cuMemcpyDtoDAsync_v2 @ 3020 | cuMemcpyDtoDAsync_v2_ptsz @ 7000
        | cuMemsetD8Async @ 3020 | cuMemsetD8Async_ptsz @ 7000 | cuMemsetD32Async @ 3020
        (_to: u64, _from: u64, _bytes: u64, stream: Handle)
    {
        transfer(stream)
    }

    fn cuStreamWriteValue32 @ 8000 (stream: Handle) {
        transfer(stream)
    }
}
