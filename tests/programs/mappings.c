// Memory from cuMemCreate lives until its last handle and its last mapping are gone.
#include <host.h>

#define CREATE(handle) MUST(cuMemCreate(&handle, 2 * MiB, &where, 0))
#define MAP(slot, handle) MUST(cuMemMap(range + (slot) * 2 * MiB, 2 * MiB, 0, handle, 0))
#define UNMAP(slot, count) MUST(cuMemUnmap(range + (slot) * 2 * MiB, (count) * 2 * MiB))

int main(void) {
  CUmemAllocationProp where = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle first, second;
  CUdeviceptr range;
  open_device(0);
  MUST(cuMemAddressReserve(&range, GiB, 0, 0, 0));

  CREATE(first);  // @still_mapped
  MAP(0, first);
  MUST(cuMemRelease(first));

  CREATE(first);  // @unreleased
  MAP(1, first);
  UNMAP(1, 1);

  CREATE(first);  // @mapped_twice
  MAP(2, first);
  MAP(3, first);
  MUST(cuMemRelease(first));
  UNMAP(2, 1);

  CREATE(first);  // @retained
  MAP(4, first);
  MUST(cuMemRetainAllocationHandle(&second, (void *)(range + 9 * MiB)));
  MUST(cuMemRelease(first));
  UNMAP(4, 1);

  CREATE(first);  // @released_first
  CREATE(second);  // @released_last
  MAP(5, first);
  MAP(6, second);
  MUST(cuMemRelease(first));
  UNMAP(5, 2);
  MUST(cuMemRelease(second));
}
