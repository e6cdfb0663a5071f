// Makes memory of every kind. With "free" it gives it all back; otherwise it only resets the device.
#include <host.h>

int main(int argc, char **argv) {
  CUdeviceptr plain, pitched, managed, ordered, pooled;
  void *pinned, *flagged, *registered = aligned_alloc(4096, 7 * MiB);
  CUarray flat, cube;
  CUmipmappedArray pyramid;
  CUmemoryPool pool;
  CUmemGenericAllocationHandle created;
  size_t pitch;
  CUmemLocation gpu = {CU_MEM_LOCATION_TYPE_DEVICE, 0};

  open_device(0);
  MUST(cuMemAlloc_v2(&plain, 1 * MiB + 1));  // @plain
  MUST(cuMemAllocPitch_v2(&pitched, &pitch, 1000, 1000, 4));  // @pitched
  MUST(cuMemAllocManaged(&managed, 2 * MiB, 1));  // @managed
  MUST(cuMemAllocAsync(&ordered, 3 * MiB, NULL));  // @ordered
  MUST(cuMemPoolCreate(&pool, &(CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, 0, gpu}));
  MUST(cuMemAllocFromPoolAsync(&pooled, 4 * MiB, pool, NULL));  // @pooled
  MUST(cuMemAllocHost_v2(&pinned, 5 * MiB));  // @pinned
  MUST(cuMemHostAlloc(&flagged, 6 * MiB, 1));  // @flagged
  MUST(cuMemHostRegister_v2(registered, 7 * MiB, 0));  // @registered
  MUST(cuMemCreate(&created, 8 * MiB, &(CUmemAllocationProp){CU_MEM_ALLOCATION_TYPE_PINNED, 0, gpu}, 0));  // @created
  MUST(cuArrayCreate_v2(&flat, &(CUDA_ARRAY_DESCRIPTOR){4096, 4096, CU_AD_FORMAT_FLOAT, 1}));  // @flat
  MUST(cuArray3DCreate_v2(&cube, &(CUDA_ARRAY3D_DESCRIPTOR){128, 128, 128, CU_AD_FORMAT_HALF, 4}));  // @cube
  MUST(cuMipmappedArrayCreate(&pyramid, &(CUDA_ARRAY3D_DESCRIPTOR){2048, 2048, 0, CU_AD_FORMAT_FLOAT, 1}, 2));  // @pyramid

  if (MODE("free")) {
    CUdeviceptr addresses[] = {plain, pitched, managed, ordered};
    for (int i = 0; i < 4; i++) MUST(cuMemFree_v2(addresses[i]));
    MUST(cuMemFreeAsync(pooled, NULL));
    MUST(cuMemPoolDestroy(pool));
    MUST(cuMemFreeHost(pinned));
    MUST(cuMemFreeHost(flagged));
    MUST(cuMemHostUnregister(registered));
    MUST(cuMemRelease(created));
    MUST(cuArrayDestroy(flat));
    MUST(cuArrayDestroy(cube));
    MUST(cuMipmappedArrayDestroy(pyramid));
  }
  MUST(cuDevicePrimaryCtxReset_v2(0));
}
