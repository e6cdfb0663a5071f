# Creates a raw cuBLAS handle for every request's dot product and never destroys it.
# env: CUPY_CACHE_IN_MEMORY=1
# expect: finding growth at=leak
import cupy as cp
import numpy as np
from cupy_backends.cuda.libs import cublas


def similarity(a, b):
    result = np.zeros(1, dtype=np.float32)
    handle = cublas.create()  # @leak
    cublas.sdot(handle, a.size, a.data.ptr, 1, b.data.ptr, 1, result.ctypes.data)
    return result[0]


rng = np.random.default_rng(6)
reference = cp.asarray(rng.random(1 << 20, dtype=np.float32))
for _ in range(32):
    query = cp.asarray(rng.random(1 << 20, dtype=np.float32))
    print(similarity(reference, query))
