// Has something for every part of a report, under names that mean something in one format or another.
// Its first argument is the MiB that it leaks at each step.
#include <host.h>

#define IGNORE(markup)

__attribute__((visibility("hidden"))) void step(size_t bytes) __asm__("\"step;</script><b>\"");

static NOINLINE void load(void) {
  CUdeviceptr weights;
  void *staging;
  MUST(cuMemAlloc_v2(&weights, 64 * MiB));  // @weights
  MUST(cuMemAllocHost_v2(&staging, 2 * MiB)); IGNORE(</script><img src=x onerror=alert(1)>)  // @staging
}

int main(int argc, char **argv) {
  CUdeviceptr scratch;
  open_device(0);
  load();
  for (int i = 0; i < 40; i++) {
    MUST(cuMemAlloc_v2(&scratch, 16 * MiB));  // @scratch
    step(atoi(argv[1]) * MiB);
    MUST(cuMemFree_v2(scratch));
  }
  EXPECT(cuMemAlloc_v2(&scratch, 200 * GiB), CUDA_ERROR_OUT_OF_MEMORY);  // @victim
}

#line 7 "<!--<script>\"q\\;\n\033[31mgrö.c"
NOINLINE void step(size_t bytes) { CUdeviceptr kept; MUST(cuMemAlloc_v2(&kept, bytes)); }
