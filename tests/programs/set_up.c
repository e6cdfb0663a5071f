// Makes a hundred buffers, does what its argument names without allocating, and frees them.
#include <host.h>

enum { BUFFERS = 100 };

int main(int argc, char **argv) {
  CUdeviceptr buffers[BUFFERS];
  open_device(0);
  CUfunction step = load_kernel("small");
  for (int i = 0; i < BUFFERS; i++) MUST(cuMemAlloc_v2(&buffers[i], MiB));  // @buffers
  for (int i = 0; i < 10 * BUFFERS; i++) {
    if (MODE("launches")) LAUNCH(step, NULL);
    if (MODE("fills")) MUST(cuMemsetD8_v2(buffers[i % BUFFERS], 0, MiB));
    if (MODE("copies")) MUST(cuMemcpyHtoD_v2(buffers[i % BUFFERS], &i, sizeof i));
    if (MODE("sleeps")) usleep(1000);
  }
  for (int i = 0; i < BUFFERS; i++) MUST(cuMemFree_v2(buffers[i]));
}
