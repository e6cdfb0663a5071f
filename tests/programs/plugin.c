// A library that is linked to the driver by name, and also looks it up.
#include <dlfcn.h>
#include <host.h>

void plugin_work(void) {
  CUdeviceptr memory;
  open_device(0);
  MUST(cuMemAlloc_v2(&memory, 3 * MiB));  // @linked
  __typeof__(cuMemAlloc_v2) *allocate = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
  MUST(allocate(&memory, 5 * MiB));  // @looked_up
  MUST(cuMemFree_v2(memory));
}
