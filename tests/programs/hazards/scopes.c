// Prints what RTLD_NEXT and RTLD_DEFAULT mean in each copy of itself: the program, and libraries built with -DLIBRARY.
#include "hazard.h"

int whose(void) { return NUMBER; }

// A function that the library hooks, so that its look-ups take the long way.
int cufftDestroy(cufftHandle plan) { return NUMBER + plan; }

static void look_up(void *handle) {
  int (*plain)(void) = dlsym(handle, "whose");
  printf(" %d %d", plain ? plain() : -1, !dlerror());
  int (*hooked)(int) = dlsym(handle, "cufftDestroy");
  printf(" %d %d", hooked ? hooked(0) : -1, !dlerror());
  __typeof__(cuMemAlloc_v2) *allocate = dlsym(handle, "cuMemAlloc_v2");
  CUdeviceptr memory;
  printf(" %s", allocate && !allocate(&memory, KiB) ? "allocated" : "absent");  // @found
}

__attribute__((constructor)) static void look_around(void) {
  open_device(0);
  printf("%d:", NUMBER);
  look_up(RTLD_NEXT);
  look_up(RTLD_DEFAULT);
  puts("");
}

#ifndef LIBRARY
int main(int argc, char **argv) {
  const int flags[] = {RTLD_LOCAL, RTLD_DEEPBIND, RTLD_GLOBAL, RTLD_LOCAL};
  for (int index = 1; index < argc; index++) load(argv[index], RTLD_NOW | flags[index - 1]);
  look_around();
}
#endif
