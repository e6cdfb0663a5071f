// Calls that fail: they must add nothing and free nothing.
#include <host.h>

int main(void) {
  CUdeviceptr kept, freed, unset = 0x1234;
  open_device(0);
  EXPECT(cuMemAlloc_v2(&unset, 1000 * GiB), CUDA_ERROR_OUT_OF_MEMORY);  // @too_large
  EXPECT(cuMemAlloc_v2(&unset, 0), CUDA_ERROR_INVALID_VALUE);  // @empty
  EXPECT(cuMemAlloc_v2(NULL, MiB), CUDA_ERROR_INVALID_VALUE);  // @nowhere
  EXPECT(cuArrayCreate_v2(NULL, NULL), CUDA_ERROR_INVALID_VALUE);
  EXPECT(cuMemCreate(NULL, 2 * MiB, NULL, 0), CUDA_ERROR_INVALID_VALUE);
  CHECK(cufftPlan1d(NULL, 64, CUFFT_C2C, 1) && cublasCreate_v2(NULL));
  EXPECT(unset, 0x1234);

  MUST(cuMemAlloc_v2(&kept, 2 * MiB));  // @kept
  MUST(cuMemAlloc_v2(&freed, 3 * MiB));  // @freed
  EXPECT(cuMemFreeHost((void *)kept), CUDA_ERROR_INVALID_VALUE);
  EXPECT(cuMemFree_v2(kept + 512), CUDA_ERROR_INVALID_VALUE);
  EXPECT(cuMemFreeHost((void *)freed), CUDA_ERROR_INVALID_VALUE);
  MUST(cuMemFree_v2(freed));
  MUST(cuMemFree_v2(0));
}
