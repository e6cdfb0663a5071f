// The few driver functions that the demo calls. They are found at run time, so building needs no CUDA toolkit.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned long long CUdeviceptr;

static int (*cuInit)(unsigned flags);
static int (*cuDeviceGetName)(char *name, int room, int device);
static int (*cuDevicePrimaryCtxRetain)(void **context, int device);
static int (*cuDevicePrimaryCtxRelease)(int device);
static int (*cuCtxSetCurrent)(void *context);
static int (*cuMemAlloc)(CUdeviceptr *address, size_t bytes);
static int (*cuMemFree)(CUdeviceptr address);
static int (*cuMemsetD8)(CUdeviceptr address, unsigned char value, size_t bytes);
static int (*cuMemcpyDtoD)(CUdeviceptr to, CUdeviceptr from, size_t bytes);

#define CHECK(call) check(call, #call)

static void check(int status, const char *call) {
  if (status == 0) return;
  fprintf(stderr, "denoise: %s failed with status %d\n", call, status);
  exit(1);
}

#define FIND(function, suffix) CHECK(!(*(void **)&function = dlsym(driver, #function suffix)))

static void load_driver(void) {
  void *driver;
  CHECK(!(driver = dlopen("libcuda.so.1", RTLD_NOW)));
  FIND(cuInit, "");
  FIND(cuDeviceGetName, "");
  FIND(cuDevicePrimaryCtxRetain, "");
  FIND(cuDevicePrimaryCtxRelease, "_v2");
  FIND(cuCtxSetCurrent, "");
  FIND(cuMemAlloc, "_v2");
  FIND(cuMemFree, "_v2");
  FIND(cuMemsetD8, "_v2");
  FIND(cuMemcpyDtoD, "_v2");
  CHECK(cuInit(0));
}
