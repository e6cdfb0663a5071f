// Runs that are hard to show, each named by the argument.
#include <host.h>

#include "../../../../../include/culeak.h"

// The peak is over within one tick, beside a pool that is partly idle. Failures crowd the end.
static void spike(void) {
  CUdeviceptr segment, buffer;
  MUST(cuMemAlloc_v2(&segment, 52 * MiB));
  culeak_block_made("slots", segment, 2 * MiB);
  for (int step = 0; step < 1000; step++) {
    MUST(cuMemAlloc_v2(&buffer, step == 301 ? 4 * GiB : MiB));
    MUST(cuMemFree_v2(buffer));
    if (step == 700) culeak_block_made("slots", segment + 2 * MiB, 40 * MiB);
    if (step == 970 || step == 980) EXPECT(cuMemAlloc_v2(&buffer, 200 * GiB), CUDA_ERROR_OUT_OF_MEMORY);
    if (step == 990 || step == 999) EXPECT(cuMemAlloc_v2(&buffer, 300 * GiB), CUDA_ERROR_OUT_OF_MEMORY);
    usleep(200);
  }
}

static void streams(void) {
  CUstream stream;
  for (int step = 0; step < 200; step++) MUST(cuStreamCreate(&stream, 0));  // @stream
}

// One line, with a stack of its own for each depth.
static NOINLINE void keep_at_depth(int depth) {
  CUdeviceptr kept;
  if (depth > 0) keep_at_depth(depth - 1);
  else MUST(cuMemAlloc_v2(&kept, MiB));
  __asm__ volatile("");
}

int main(int argc, char **argv) {
  open_device(0);
  if (MODE("spike")) spike();
  if (MODE("streams")) streams();
  for (int depth = 0; MODE("many") && depth < 20; depth++) keep_at_depth(depth);
}
