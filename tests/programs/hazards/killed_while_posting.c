// Makes and frees blocks until it is killed. The file `calls` always has the number of those calls that have returned.
#include <sys/mman.h>

#include "../../../include/culeak.h"
#include "hazard.h"

int main(void) {
  CUdeviceptr segment;
  int file = open("calls", O_RDWR | O_CREAT, 0600);
  MUST(ftruncate(file, 8));
  volatile uint64_t *calls = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  open_device(0);
  MUST(cuMemAlloc_v2(&segment, MiB));
  for (long step = 0;; step++) {
    culeak_block_made("pool", segment + step % 4 * KiB, KiB);
    ++*calls;
    if (step >= 3) culeak_block_freed("pool", segment + (step + 1) % 4 * KiB), ++*calls;
    if (step == 5000) puts("busy"), fflush(stdout);
  }
}
