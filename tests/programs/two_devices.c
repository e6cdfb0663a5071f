// Allocates on the second device while the first is current.
#include <host.h>

int main(void) {
  CUstream stream;
  CUdeviceptr memory;
  CUmemoryPool pool;
  CUmemGenericAllocationHandle created;
  CUmemAllocationProp where = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE, 1}};

  open_device(1);
  MUST(cuStreamCreate(&stream, 0));
  MUST(cuDeviceGetMemPool(&pool, 1));
  MUST(cuMemAlloc_v2(&memory, MiB));  // @current_second
  open_device(0);
  MUST(cuMemAlloc_v2(&memory, MiB));  // @current_first
  MUST(cuMemAllocAsync(&memory, MiB, NULL));  // @default_stream
  MUST(cuMemAllocAsync(&memory, MiB, stream));  // @stream
  MUST(cuMemAllocFromPoolAsync(&memory, MiB, pool, stream));  // @pool
  MUST(cuMemCreate(&created, 2 * MiB, &where, 0));  // @created
}
