// Takes blocks from the pool in the library that its last argument names: once, or with "leak" at every step.
#include <dlfcn.h>
#include <host.h>

int main(int argc, char **argv) {
  CUdeviceptr (*take)(size_t) = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "pool_take");
  CHECK(take);
  open_device(0);
  for (int step = 0; step < (MODE("leak") ? 100 : 1); step++) CHECK(take(MODE("leak") ? 256 * MiB : 60 * GiB));  // @take
}
