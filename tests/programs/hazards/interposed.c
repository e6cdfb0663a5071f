// Allocates by name and by look-up.
#include "hazard.h"

int main(void) {
  CUdeviceptr memory;
  open_device(0);
  KEEP(MiB);  // @kept
  BORROW(2 * MiB);  // @borrowed
  __typeof__(cuMemAlloc_v2) *allocate = dlsym(load("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
  MUST(allocate(&memory, 3 * MiB));  // @looked_up
}
