// Inside cudnnCreate, its log callback uses CUDA and waits for a thread that uses CUDA, cuFFT and the loader.
#include "hazard.h"

static void *help(void *context) {
  cufftHandle plan;
  MUST(cuCtxSetCurrent(context));
  KEEP(2 * MiB);  // @helper
  MUST(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1));
  MUST(cufftDestroy(plan));
  MUST(dlclose(load("libcurand.so.10", RTLD_NOW)));
  pid_t child = fork();
  if (!child) _exit(0);
  MUST(ending_of(child));
  return NULL;
}

static void listen(int severity, void *context, const void *debug, const char *message) {
  MUST(cudnnSetCallback(0, NULL, NULL));
  KEEP(MiB);  // @callback
  join(start(help, context));
}

int main(void) {
  void *handle;
  MUST(cudnnSetCallback(0xf, open_device(0), listen));
  MUST(cudnnCreate(&handle));
  MUST(cudnnDestroy(handle));
}
