// Launches a small kernel and then, in the way that its argument names, takes memory with no allocation call.
#include <host.h>

int main(int argc, char **argv) {
  CUfunction small, roomy;
  CUlaunchConfig config = {{1, 1, 1}, {1, 1, 1}};
  open_device(0);
  small = load_kernel("small"), roomy = load_kernel("roomy");
  for (int round = 0; round < 3; round++) {
    LAUNCH(small, NULL);  // @small
    if (MODE("launch")) LAUNCH(roomy, NULL);  // @launch
    if (MODE("per_thread")) MUST(cuLaunchKernel_ptsz(roomy, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));  // @per_thread
    if (MODE("extended")) MUST(cuLaunchKernelEx(&config, roomy, NULL, NULL));  // @extended
  }
  MUST(cuDevicePrimaryCtxRelease_v2(0));
}
