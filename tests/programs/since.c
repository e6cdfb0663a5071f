// Prints what `culeak_live_since` says at several points, a line each, and then the addresses that it kept.
#include <host.h>

#include "../../include/culeak.h"

static void tell(uint64_t mark) {
  char *json = culeak_live_since(mark);
  CHECK(json);
  puts(json);
  free(json);
}

static NOINLINE CUdeviceptr take(void) {
  CUdeviceptr memory;
  MUST(cuMemAlloc_v2(&memory, MiB));  // @take
  return memory;
}

int main(int argc, char **argv) {
  if (!culeak_mark) return puts("unwatched"), 0;
  EXPECT(culeak_mark(), 0);
  tell(0);
  if (MODE("idle")) return 0;

  open_device(0);
  CUdeviceptr taken[5];
  void *staging;
  uint64_t mark = 0;
  for (volatile int round = 0; round < 5; round++) {
    taken[round] = take();
    if (round == 1) tell(mark = culeak_mark());
  }
  MUST(cuMemFree_v2(taken[3]));
  MUST(cuMemAllocHost_v2(&staging, KiB));  // @staging
  tell(mark);
  tell(0);
  printf("[%llu, %llu]\n", (unsigned long long)taken[2], (unsigned long long)taken[4]);
}
