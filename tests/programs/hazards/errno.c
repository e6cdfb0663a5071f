// Checks errno when main starts, and across each sort of call.
#include "hazard.h"

#define ACROSS(work) do { errno = EDOM; work; EXPECT(errno, EDOM); } while (0)

int main(int argc, char **argv) {
  EXPECT(errno, 0);
  void *found;
  CUdeviceptr huge;
  ACROSS(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
  ACROSS(dlsym(RTLD_NEXT, "cufftPlan1d"));
  ACROSS(cuGetProcAddress_v2("cuMemAlloc", &found, 12000, 0, NULL));
  ACROSS(open_device(0));
  ACROSS(KEEP(MiB));  // @kept
  ACROSS(BORROW(MiB));
  ACROSS(cuMemAlloc_v2(&huge, 1000 * GiB));
  ACROSS(cuMemAlloc_v2(NULL, MiB));
  ACROSS(cuMemFree_v2(12345));
  ACROSS(LAUNCH(load_kernel("roomy"), NULL));
  ACROSS(found = load(argv[argc - 1], RTLD_NOW));
  ACROSS(dlclose(found));
  ACROSS(if (!fork()) _exit(0));
  ACROSS(cuDevicePrimaryCtxRelease_v2(0));
}
