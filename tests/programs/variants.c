// Asks cuGetProcAddress for variants by version and by flag, and calls each with its own arguments.
#include <host.h>

static void *find(const char *name, int version, int flags) {
  void *function;
  MUST(cuGetProcAddress_v2(name, &function, version, flags, NULL));
  CHECK(function);
  return function;
}

#define AS(export, name, version, flags) ((__typeof__(export) *)find(name, version, flags))
#define PER_THREAD CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM

int main(void) {
  CUcontext second, third, fourth;
  MUST(cuInit(0));
  MUST(AS(cuCtxCreate_v2, "cuCtxCreate", 11030, 0)(&second, 0, 1));  // @v2
  MUST(AS(cuCtxCreate_v3, "cuCtxCreate", 12000, 0)(&third, NULL, 0, 0, 2));  // @v3
  MUST(AS(cuCtxCreate_v4, "cuCtxCreate", 13000, 0)(&fourth, NULL, 0, 3));  // @v4
  MUST(AS(cuCtxDestroy, "cuCtxDestroy", 3020, 0)(fourth));
  MUST(AS(cuCtxDestroy_v2, "cuCtxDestroy", 13000, 0)(third));

  CUdeviceptr kept, freed;
  CUmemoryPool pool;
  MUST(cuDeviceGetMemPool(&pool, 1));
  MUST(AS(cuMemAllocAsync, "cuMemAllocAsync", 13000, PER_THREAD)(&kept, 1 * MiB, NULL));  // @ptsz
  MUST(AS(cuMemAllocFromPoolAsync, "cuMemAllocFromPoolAsync", 13000, PER_THREAD)(&freed, 2 * MiB, pool, NULL));  // @pool
  MUST(AS(cuMemFreeAsync, "cuMemFreeAsync", 13000, PER_THREAD)(freed, NULL));
  MUST(cuMemAllocAsync_ptsz(&freed, 3 * MiB, NULL));  // @linked_ptsz
  MUST(cuMemFreeAsync_ptsz(freed, NULL));
  MUST(AS(cuMemHostRegister, "cuMemHostRegister", 4000, 0)(malloc(4 * MiB), 4 * MiB, 0));  // @old_register

  void *missing = &missing;
  int outcome;
  MUST(cuGetProcAddress_v2("cuNoSuchFunction", &missing, 13000, 0, &outcome));
  printf("%p %d %d\n", missing, outcome, cuGetProcAddress("cuNoSuchFunction", &missing, 11030, 0));
  printf("%d\n", find("cuMemAlloc", 11030, 0) == find("cuMemAlloc", 13000, 0));
  printf("%d\n", ((int (*)(unsigned *, unsigned))find("cuMemAlloc", 2000, 0))((unsigned *)&freed, 64));
}
