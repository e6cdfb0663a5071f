"""The simulated driver through ctypes. `take` and `give_back` add no Python frame of their own."""

import ctypes
import functools

MiB = 1 << 20

cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuMemAlloc_v2.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
cuda.cuMemFree_v2.argtypes = [ctypes.c_uint64]

latest = ctypes.c_uint64()
take = functools.partial(cuda.cuMemAlloc_v2, ctypes.byref(latest))
give_back = cuda.cuMemFree_v2


def open_device():
    context = ctypes.c_void_p()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
