// An engine gives its pool's memory back while the blocks live on, and later maps new memory in the same place.
#include <host.h>

#include "../../include/culeak.h"

enum { BLOCKS = 10 };
static const size_t BYTES = 200 * MiB;
static CUdeviceptr range;

static NOINLINE void map_all(void) {
  CUmemAllocationProp where = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  for (int block = 0; block < BLOCKS; block++) {
    CUmemGenericAllocationHandle handle;
    MUST(cuMemCreate(&handle, BYTES, &where, 0) || cuMemMap(range + block * BYTES, BYTES, 0, handle, 0) || cuMemRelease(handle));
  }
}

static void borrow(size_t bytes) {
  CUdeviceptr memory;
  MUST(cuMemAlloc_v2(&memory, bytes) || cuMemFree_v2(memory));
}

int main(void) {
  open_device(0);
  MUST(cuMemAddressReserve(&range, BLOCKS * BYTES, 0, 0, 0));
  map_all();
  for (int block = 0; block < BLOCKS; block++) culeak_block_made("engine", range + block * BYTES, BYTES);  // @cache
  for (int night = 0; night < 10; night++) {
    MUST(cuMemUnmap(range, BLOCKS * BYTES));
    borrow(1600 * MiB);
    map_all();  // @woken
    borrow(100 * MiB);
  }
  MUST(cuMemUnmap(range, BLOCKS * BYTES / 2));
  for (int block = 0; block < BLOCKS; block++) culeak_block_freed("engine", range + block * BYTES);
  MUST(cuMemUnmap(range + BLOCKS * BYTES / 2, BLOCKS * BYTES / 2));
}
