// A library that allocates as it is loaded, and frees some of that as it goes. EXIT_WITH makes it exit at once.
#include "hazard.h"

static CUdeviceptr held;

__attribute__((constructor)) static void begin(void) {
  open_device(0);
  KEEP(KiB);  // @kept
  MUST(cuMemAlloc_v2(&held, MiB));  // @held
  if (!getenv("EXIT_WITH")) return;
  printf("leaving");
  exit(atoi(getenv("EXIT_WITH")));
}

__attribute__((destructor)) static void end(void) { cuMemFree_v2(held); }
