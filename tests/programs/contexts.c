// Takes a context through the life that its argument names.
#include <host.h>

int main(int argc, char **argv) {
  CUcontext context;
  CUdeviceptr memory;
  MUST(cuInit(0));
  if (MODE("created") || MODE("destroyed")) {
    MUST(cuCtxCreate_v2(&context, 0, 0));  // @create
  } else {
    MUST(cuDevicePrimaryCtxRetain(&context, 0));  // @first
    MUST(cuDevicePrimaryCtxRetain(&context, 0));  // @second
    MUST(cuCtxSetCurrent(context));
  }
  MUST(cuMemAlloc_v2(&memory, MiB));  // @forgotten

  if (MODE("destroyed")) MUST(cuCtxDestroy_v2(context));
  if (MODE("released_once") || MODE("released_twice")) MUST(cuDevicePrimaryCtxRelease_v2(0));
  if (MODE("released_twice")) MUST(cuDevicePrimaryCtxRelease(0));
  if (MODE("reset")) MUST(cuDevicePrimaryCtxReset_v2(0));
  if (MODE("reopened")) {
    CUdeviceptr again;
    MUST(cuDevicePrimaryCtxReset(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));  // @reopen
    MUST(cuMemAlloc_v2(&again, MiB));  // @again
    EXPECT(again, memory);
    MUST(cuMemFree_v2(again));
  }
}
