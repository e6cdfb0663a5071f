// Reaches the driver by the route that its argument names. Makes two buffers and frees one.
#include <dlfcn.h>
#include <host.h>

typedef __typeof__(cuGetProcAddress) *First;
typedef __typeof__(cuGetProcAddress_v2) *Second;

static void *ask_first(First get, const char *name) {
  void *function;
  MUST(get(name, &function, 11030, 0));
  return function;
}

static void *ask_second(Second get, const char *name) {
  void *function;
  int outcome;
  MUST(get(name, &function, 13000, 0, &outcome));
  MUST(outcome);
  return function;
}

static void *find(int argc, char **argv, const char *name, const char *exported) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  First first = dlsym(driver, "cuGetProcAddress");
  Second second = dlsym(driver, "cuGetProcAddress_v2");
  if (MODE("dlsym")) return dlsym(driver, exported);
  if (MODE("default")) return dlsym(RTLD_DEFAULT, exported);
  if (MODE("first")) return ask_first(first, name);
  if (MODE("second")) return ask_second(second, name);
  if (MODE("first_linked")) return ask_first(cuGetProcAddress, name);
  if (MODE("second_linked")) return ask_second(cuGetProcAddress_v2, name);
  if (MODE("first_for_itself")) return ask_first(ask_first(first, "cuGetProcAddress"), name);
  if (MODE("second_for_itself")) return ask_second(ask_second(second, "cuGetProcAddress"), name);
  return NULL;
}

int main(int argc, char **argv) {
  __typeof__(cuMemAlloc_v2) *allocate = MODE("linked") ? cuMemAlloc_v2 : find(argc, argv, "cuMemAlloc", "cuMemAlloc_v2");
  __typeof__(cuMemFree_v2) *release = MODE("linked") ? cuMemFree_v2 : find(argc, argv, "cuMemFree", "cuMemFree_v2");
  CUdeviceptr kept, freed;
  open_device(0);
  MUST(allocate(&kept, 3 * MiB));  // @kept
  MUST(allocate(&freed, 5 * MiB));  // @freed
  MUST(release(freed));
}
