// A thread with a cancellation pending makes the first CUDA calls, none of which may act on it.
#include "hazard.h"

static void *work(void *is_done) {
  CUdeviceptr huge;
  MUST(pthread_cancel(pthread_self()));
  open_device(0);
  KEEP(MiB);  // @kept
  cuMemAlloc_v2(&huge, 1000 * GiB);
  cuMemFree_v2(12345);
  for (int number = 0; number < 2000; number++) keep_from_stack(number, 3);
  *(bool *)is_done = true;
  pthread_testcancel();
  return NULL;
}

int main(void) {
  bool is_done = false;
  CHECK(join(start(work, &is_done)) == PTHREAD_CANCELED && is_done);
}
