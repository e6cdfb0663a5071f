// Obtains a variant of cuMemAlloc that no tool knows, in the way that its argument names. With a second argument it calls it.
#include <dlfcn.h>
#include <host.h>

typedef int Variant(CUdeviceptr *, long, long, long, long, long, long count, long bytes);
Variant cuMemAlloc_v99;

int main(int argc, char **argv) {
  Variant *found = NULL;
  CUdeviceptr memory;
  open_device(0);
  MUST(cuMemAlloc_v2(&memory, MiB));
  MUST(cuMemFree_v2(memory));
  if (MODE("asked")) MUST(cuGetProcAddress_v2("cuMemAlloc", (void **)&found, 99000, 0, NULL));
  if (MODE("by_handle")) found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v99");
  if (MODE("by_default")) found = dlsym(RTLD_DEFAULT, "cuMemAlloc_v99");
  CHECK(found || MODE("linked"));
  for (int round = 0; round < 2 && argc > 2; round++) {
    size_t before = free_bytes();
    MUST(found ? found(&memory, 1, 2, 3, 4, 5, 3, MiB) : cuMemAlloc_v99(&memory, 1, 2, 3, 4, 5, 3, MiB));
    EXPECT(before - free_bytes(), 3 * MiB);
  }
}
