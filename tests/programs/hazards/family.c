// Three generations allocate from the very same stack, and each child frees what it inherited.
#include "hazard.h"

int main(void) {
  CUdeviceptr memory = 0;
  open_device(0);
  for (int generation = 1; generation <= 3; generation++) {
    MUST(cuMemFree_v2(memory));
    for (volatile int count = 0; count < generation; count++) MUST(cuMemAlloc_v2(&memory, MiB));  // @same
    pid_t child = fork();
    if (child) return ending_of(child);
  }
}
