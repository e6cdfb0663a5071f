// A preloaded allocator. It finds the real one at its first call, and would never finish if dlsym allocated.
#include "hazard.h"

void *malloc(size_t bytes) {
  static void *(*real)(size_t);
  if (!real) real = dlsym(RTLD_NEXT, "malloc");
  return real(bytes);
}

void *calloc(size_t count, size_t bytes) {
  static void *(*real)(size_t, size_t);
  if (!real) real = dlsym(RTLD_NEXT, "calloc");
  return real(count, bytes);
}
