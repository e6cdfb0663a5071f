// A first launch that is not the first call with its handle.
#include <host.h>

int main(void) {
  open_device(0);
  CUfunction roomy = load_kernel("roomy");
  CUdeviceptr most;
  MUST(cuMemAlloc_v2(&most, free_bytes() - GiB));
  EXPECT(cuLaunchKernel(roomy, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), 2);
  MUST(cuMemFree_v2(most));
  LAUNCH(roomy, NULL);  // @retry
}
