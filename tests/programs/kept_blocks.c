// A pool's blocks pile up in one segment, and are all freed at the end.
#include <host.h>

#include "../../include/culeak.h"

enum { STEPS = 300 };

int main(void) {
  CUdeviceptr segment;
  open_device(0);
  MUST(cuMemAlloc_v2(&segment, 2 * GiB));
  for (int step = 0; step < STEPS; step++) {
    culeak_block_made("slots", segment + GiB, GiB);
    culeak_block_freed("slots", segment + GiB);
    culeak_block_made("slots", segment + step * 2 * MiB, 2 * MiB);
  }
  for (int step = 0; step < STEPS; step++) culeak_block_freed("slots", segment + step * 2 * MiB);
}
