// Gets an address that another thread is still freeing. Needs SIMCUDA_FREE_PAUSE_MS.
#include "hazard.h"

static CUcontext context;

static void *give_back(void *memory) {
  MUST(cuCtxSetCurrent(context));
  MUST(cuMemFree_v2((CUdeviceptr)memory));
  return NULL;
}

int main(void) {
  context = open_device(0);
  for (int round = 0; round < 5; round++) {
    CUdeviceptr first, second;
    MUST(cuMemAlloc_v2(&first, MiB));  // @given
    size_t before = free_bytes();
    pthread_t giver = start(give_back, (void *)first);
    while (free_bytes() == before) sched_yield();
    MUST(cuMemAlloc_v2(&second, MiB));  // @taken
    CHECK(second == first);
    join(giver);
  }
}
