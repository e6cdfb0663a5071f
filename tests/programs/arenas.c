// Each request takes an arena and cuts a block from it, beside weights in the same pool.
#include <host.h>

#include "../../include/culeak.h"

int main(int argc, char **argv) {
  CUdeviceptr weights, arena;
  open_device(0);
  CUfunction kernel = load_kernel("small");
  MUST(cuMemAlloc_v2(&weights, 2 * GiB));
  culeak_block_made("arenas", weights, 2 * GiB);
  for (int request = 0; request < 300; request++) {
    MUST(cuMemAlloc_v2(&arena, 8 * MiB));  // @arena
    culeak_block_made("arenas", arena, 6 * MiB);  // @block
    LAUNCH(kernel, NULL);
    if (!MODE("filled")) culeak_block_freed("arenas", arena);
    if (MODE("freed")) MUST(cuMemFree_v2(arena));
  }
  culeak_block_freed("arenas", weights);
  MUST(cuMemFree_v2(weights));
}
