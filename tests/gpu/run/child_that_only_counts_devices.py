# A child with a cleared environment starts the driver and makes no context. That is a doubt, and no error.
# read: run
# expect: processes 1
# says: warning\[incomplete_record\]: 1 process loaded the CUDA driver without the library
# never says: error\[
import ctypes
import os
import subprocess
import sys
import time

cuda, context, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_int()
assert cuda.cuInit(0) == cuda.cuDeviceGetCount(ctypes.byref(count)) == 0
if sys.argv[1:] == ["child"]:
    time.sleep(1)
else:
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    cleared = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    subprocess.run([sys.executable, __file__, "child"], env=cleared, check=True)
