// Leaves an error for dlerror across each sort of call.
#include "hazard.h"

#define ACROSS(work)                            \
  do {                                          \
    CHECK(!dlopen("libabsent.so", RTLD_NOW));   \
    work;                                       \
    printf("%s: %s\n", #work, dlerror() ?: "none"); \
  } while (0)

static void *first_call_of_a_thread(void *context) {
  MUST(cuCtxSetCurrent(context));
  ACROSS(KEEP(MiB));  // @kept
  return NULL;
}

int main(void) {
  CHECK(!dlerror());
  CUcontext context = open_device(0);
  void *function, *driver = load("libcuda.so.1", RTLD_NOW);
  CUdeviceptr huge;
  ACROSS(BORROW(MiB));
  ACROSS(cuMemAlloc_v2(&huge, 1000 * GiB));
  ACROSS(cuMemFree_v2(12345));
  ACROSS(cuGetProcAddress_v2("cuMemAlloc", &function, 12000, 0, NULL));
  ACROSS(LAUNCH(load_kernel("roomy"), NULL));
  ACROSS(usleep(250000); BORROW(MiB));
  ACROSS(dlsym(driver, "cuMemAlloc_v2"));
  ACROSS(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
  ACROSS(dlsym(RTLD_NEXT, "cuMemAlloc_v2"));
  ACROSS(dlsym(driver, "cuMemAlloc_v9"));
  ACROSS(dlsym(driver, "cufftPlan1d"));
  ACROSS(dlclose(driver));
  join(start(first_call_of_a_thread, context));
}
