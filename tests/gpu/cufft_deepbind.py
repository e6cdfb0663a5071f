# cuFFT opened the way Julia opens it. RTLD_DEEPBIND takes its look-ups past a preloaded dlsym.
# expect: site fft_plan live_count=1 live_bytes>=1073741832 live_bytes<=1090000000
import ctypes
import os
import shutil

R2C = 0x2A
toolkit = os.path.dirname(os.path.realpath(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"))
beside_nvcc = f"{toolkit}/../lib64/libcufft.so"
cufft = ctypes.CDLL(beside_nvcc if os.path.exists(beside_nvcc) else "libcufft.so", os.RTLD_NOW | os.RTLD_DEEPBIND)
plan = ctypes.c_int()
assert cufft.cufftPlan1d(ctypes.byref(plan), 1 << 28, R2C, 1) == 0
