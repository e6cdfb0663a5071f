// Builds buffers in a loop that takes most of the run, and then uses them as its argument says.
#include <host.h>

enum { BUFFERS = 400 };

static void hear(void *data, int level, char *text, size_t bytes) { abort(); }

int main(int argc, char **argv) {
  open_device(0);
  if (MODE("beside_a_log_callback")) MUST(cuLogsRegisterCallback(hear, NULL, NULL));
  CUmodule module;
  CUfunction kernel;
  MUST(cuModuleLoadData(&module, ".entry work(.param .u64 count, .param .u64 data) {}"));
  MUST(cuModuleGetFunction(&kernel, module, "work"));
  static CUdeviceptr built[BUFFERS];
  size_t arguments[2] = {1}, bytes = sizeof arguments;
  void *each[] = {&arguments[0], &arguments[1]}, *packed[] = {(void *)1, arguments, (void *)2, &bytes, NULL};
  for (int made = 0; made < BUFFERS; made++) {
    MUST(cuMemAlloc_v2(&built[made], 4 * MiB));  // @built
    arguments[1] = built[made];
    for (int launch = 0; launch < 40; launch++) MUST(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, each, NULL));
  }
  for (int use = 0; use < BUFFERS * (MODE("once") ? 1 : 6); use++) {
    arguments[1] = built[MODE("only_the_first") ? 0 : use % BUFFERS];
    MUST(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, MODE("packed") ? NULL : each, MODE("packed") ? packed : NULL));
  }
  for (int made = 0; made < BUFFERS; made++) MUST(cuMemFree_v2(built[made]));
}
