"""Arrays that outlive their pools: CuPy frees each segment, and calls no hook for the blocks in it."""

import cupy
from simarray import Memory

kept = cupy.ndarray(512)  # @kept
for step in range(1, 101):
    segment = Memory(1 << 20)
    for start in (segment.pointer, segment.pointer + 512 * step):
        cupy.call_hooks("malloc_postprocess", size=512, mem_size=512, mem_ptr=start, pmem_id=0)  # @orphan
    del segment
