// What every host program needs.
#pragma once
#include <cuda.h>
#include <cuda_libraries.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KiB ((size_t)1 << 10)
#define MiB ((size_t)1 << 20)
#define GiB ((size_t)1 << 30)

// Ends the program with status 99 unless the call gives this answer. Every CUDA library says 0 for success.
#define EXPECT(call, wanted) expect((long)(call), (long)(wanted), #call, __LINE__)
#define MUST(call) EXPECT(call, 0)
#define CHECK(condition) EXPECT(!!(condition), 1)

// Whether the program's first argument is this word. For use in main.
#define MODE(word) (argc > 1 && strcmp(argv[1], word) == 0)

#define NOINLINE __attribute__((noinline))

static inline void expect(long found, long wanted, const char *call, int line) {
  if (found == wanted) return;
  fprintf(stderr, "line %d: %s gave %ld, not %ld\n", line, call, found, wanted);
  _exit(99);
}

// Makes the device's primary context current.
static inline CUcontext open_device(int device) {
  CUcontext context;
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, device));
  MUST(cuCtxSetCurrent(context));
  return context;
}

static inline size_t free_bytes(void) {
  size_t free, total;
  MUST(cuMemGetInfo_v2(&free, &total));
  return free;
}

// Loads a module of its own, in which `roomy` has a 16 KiB local array and `small` has none.
static inline CUfunction load_kernel(const char *name) {
  CUmodule module;
  CUfunction kernel;
  MUST(cuModuleLoadData(&module, ".entry small() {} .entry roomy() { .local .align 4 .b8 depot[16384]; }"));
  MUST(cuModuleGetFunction(&kernel, module, name));
  return kernel;
}

#define LAUNCH(kernel, stream) MUST(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL))
