// Allocates without a pause and keeps a MiB for each round, until the file `stop` exists. It prints each round's number.
#include <host.h>

int main(void) {
  open_device(0);
  for (int round = 1; access("stop", F_OK) != 0; round++) {
    CUdeviceptr memory;
    MUST(cuMemAlloc_v2(&memory, MiB));  // @kept
    for (int step = 0; step < 10; step++) {
      MUST(cuMemAlloc_v2(&memory, KiB));
      MUST(cuMemFree_v2(memory));
      usleep(1000);
    }
    printf("%d\n", round);
    fflush(stdout);
  }
}
