// Repeats a step in which everything comes and goes, as often as its argument says.
#include "hazard.h"

static void *step(void *context) {
  CUdeviceptr huge;
  cufftHandle plan;
  MUST(cuCtxSetCurrent(context));
  for (int number = 0; number < 4; number++) keep_from_stack(number, 1);
  BORROW(MiB);
  CHECK(cuMemAlloc_v2(&huge, 1000 * GiB) && cuMemFree_v2(12345));
  MUST(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1));
  MUST(cufftDestroy(plan));
  return NULL;
}

int main(int argc, char **argv) {
  CUcontext context = open_device(0);
  for (int left = atoi(argv[1]); left > 0; left--) {
    void *plugin = load(argv[2], RTLD_NOW);
    call(plugin, "work");
    MUST(dlclose(plugin));
    join(start(step, context));
  }
}
