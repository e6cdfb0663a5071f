// Uses a little of everything and gives it all back, one buffer from a static destructor.
#include <host.h>

struct Device {
  Device() { open_device(0); }
  ~Device() { MUST(cuDevicePrimaryCtxRelease_v2(0)); }
};

struct Buffer {
  CUdeviceptr data;
  Buffer() { MUST(cuMemAlloc_v2(&data, 64 * MiB)); }
  ~Buffer() { MUST(cuMemFree_v2(data)); }
};

int main() {
  static Device device;
  static Buffer buffer;
  void *blas;
  MUST(cublasCreate_v2(&blas));
  for (int round = 0; round < 20; round++) {
    cufftHandle plan;
    MUST(cufftPlan1d(&plan, 1 << 22, CUFFT_C2C, 1));  // @plan
    MUST(cufftExecC2C(plan, NULL, NULL, CUFFT_FORWARD));
    MUST(cuCtxSynchronize());
    MUST(cufftDestroy(plan));
  }
  MUST(cublasDestroy_v2(blas));
}
