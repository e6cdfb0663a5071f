// Threads come and go, and each frees what another allocated.
#include "hazard.h"

static CUdeviceptr shelf;

static void *trade(void *context) {
  MUST(cuCtxSetCurrent(context));
  for (int round = 0; round < 5000; round++) {
    CUdeviceptr memory;
    MUST(cuMemAlloc_v2(&memory, KiB));  // @traded
    MUST(cuMemFree_v2(__atomic_exchange_n(&shelf, memory, __ATOMIC_ACQ_REL)));
  }
  return NULL;
}

int main(void) {
  CUcontext context = open_device(0);
  for (int wave = 0; wave < 2; wave++) {
    pthread_t threads[8];
    for (int index = 0; index < 8; index++) threads[index] = start(trade, context);
    for (int index = 0; index < 8; index++) join(threads[index]);
  }
}
