# A watched process is healthy, and a short-lived child with a cleared environment takes 2,400 MiB.
# read: run
# expect: processes 1
# says: error\[incomplete_record\]: 1 process used the GPU without the library
# never says: No leaks found
import ctypes
import os
import subprocess
import sys

cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == cuda.cuCtxSetCurrent(context) == 0
if sys.argv[1:] == ["child"]:
    for _ in range(24):
        assert cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(100 << 20)) == 0
else:
    cleared = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    subprocess.run([sys.executable, __file__, "child"], env=cleared, check=True)
