"""Arrays that outlive their pools: CuPy frees each one's segment, and calls no hook."""

import cupy

kept = cupy.ndarray(512)  # @kept
orphans = [cupy.ndarray(512) for _ in range(10)]  # @orphan
for orphan in orphans:
    orphan.data.ptr, orphan.data.segment = 0, None
