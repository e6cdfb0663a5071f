// Another preloaded tool, which counts allocations and frees. With -DOWN_DLSYM it answers look-ups too.
#include "hazard.h"

static int allocations, frees;

#ifdef OWN_DLSYM
static void *real_dlsym(void *handle, const char *name) {
  void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5") ?: dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
  void *volatile found = real(handle, name);
  return found;
}

void *dlsym(void *handle, const char *name) {
  return strcmp(name, "cuMemAlloc_v2") ? real_dlsym(handle, name) : (void *)cuMemAlloc_v2;
}

#define REAL(name) ((__typeof__(name) *)real_dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))
#else
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#endif

int cuMemAlloc_v2(CUdeviceptr *memory, size_t bytes) {
  allocations++;
  return REAL(cuMemAlloc_v2)(memory, bytes);
}

int cuMemFree_v2(CUdeviceptr memory) {
  frees++;
  return REAL(cuMemFree_v2)(memory);
}

__attribute__((destructor)) static void tell(void) { printf("%d allocations, %d frees\n", allocations, frees); }
