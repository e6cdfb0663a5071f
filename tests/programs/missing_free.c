// Leaks at three lines of different sizes, on the last device and the first. Exits with its argument as status.
#include <host.h>

static NOINLINE void load_model(void) {
  CUdeviceptr weights;
  MUST(cuMemAlloc_v2(&weights, 64 * MiB));  // @weights
}

static NOINLINE void load_labels(void) {
  CUdeviceptr labels;
  MUST(cuMemAlloc_v2(&labels, 4 * KiB));  // @labels
}

int main(int argc, char **argv) {
  int devices;
  void *staging;
  CUdeviceptr input;
  open_device(0);
  load_model();  // @load_model
  MUST(cuMemAlloc_v2(&input, 16 * MiB));  // @input
  MUST(cuMemFree_v2(input));
  MUST(cuMemAllocHost_v2(&staging, 2 * MiB));  // @staging
  MUST(cuDeviceGetCount(&devices));
  open_device(devices - 1);
  load_labels();
  printf("done\n");
  return argc > 1 ? atoi(argv[1]) : 0;
}
