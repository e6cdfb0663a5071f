// Opens a context, asks how much memory is free, and then does the work that its argument names, if any.
#include <host.h>

int main(int argc, char **argv) {
  CUcontext context;
  CUdeviceptr memory;
  MUST(cuInit(0));
  if (cuDevicePrimaryCtxRetain(&context, 0)) return 1;  // @open
  MUST(cuCtxSetCurrent(context));
  free_bytes();
  if (MODE("allocate")) MUST(cuMemAlloc_v2(&memory, MiB)), MUST(cuMemFree_v2(memory));
  if (MODE("launch")) LAUNCH(load_kernel("small"), NULL);
  if (MODE("release")) MUST(cuDevicePrimaryCtxRelease_v2(0));
  if (MODE("retain_often")) for (int i = 0; i < 5; i++) open_device(0);
  if (MODE("create")) MUST(cuCtxCreate_v2(&context, 0, 0));
}
