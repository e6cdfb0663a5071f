// A video filter with a leak: the short cut for still frames forgets one buffer.
#include <string.h>

#include "driver.h"

enum { FRAMES = 240, FRAME_BYTES = 8 << 20, SCRATCH_BYTES = 4 << 20, WEIGHT_BYTES = 96 << 20 };

static int is_still(int frame) { return frame % 4 == 3; }

static void denoise(int frame, CUdeviceptr weights) {
  CUdeviceptr pixels, scratch;
  CHECK(cuMemAlloc(&pixels, FRAME_BYTES));
  CHECK(cuMemAlloc(&scratch, SCRATCH_BYTES));
  CHECK(cuMemsetD8(pixels, frame, FRAME_BYTES));
  if (is_still(frame)) {
    CHECK(cuMemFree(pixels));
    return;
  }
  CHECK(cuMemcpyDtoD(scratch, weights, SCRATCH_BYTES));
  CHECK(cuMemcpyDtoD(pixels, scratch, SCRATCH_BYTES));
  CHECK(cuMemFree(scratch));
  CHECK(cuMemFree(pixels));
}

int main(int argc, char **argv) {
  load_driver();
  if (argc > 1 && strcmp(argv[1], "--device-name") == 0) {
    char name[256];
    CHECK(cuDeviceGetName(name, sizeof name, 0));
    puts(name);
    return 0;
  }

  void *context;
  CUdeviceptr weights;
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuMemAlloc(&weights, WEIGHT_BYTES));
  for (int frame = 0; frame < FRAMES; frame++) denoise(frame, weights);
  CHECK(cuMemFree(weights));
  CHECK(cuDevicePrimaryCtxRelease(0));
  return 0;
}
