# A daemon leaves its parent, its session and its environment, and still has a context when the command ends.
# read: run
# expect: processes 1
# says: error\[incomplete_record\]: 1 process used the GPU without the library
# says: 1 process was still running when the run ended
import ctypes
import os
import subprocess
import sys
import time

cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
if sys.argv[1:] == ["daemon"]:
    print("ready", flush=True)
    time.sleep(15)
else:
    cleared = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    command = ["setsid", "--fork", sys.executable, __file__, "daemon"]
    subprocess.Popen(command, env=cleared, stdout=subprocess.PIPE).stdout.readline()
