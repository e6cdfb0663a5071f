// Frees from exit handlers, some of which run after the driver has shut down.
#include <host.h>

struct Holder {
  CUdeviceptr memory;
  int answer;
  ~Holder() { EXPECT(cuMemFree_v2(memory), answer); }
};

static Holder before_driver{0, CUDA_ERROR_DEINITIALIZED};
static CUdeviceptr for_early_handler, for_late_handler, for_destructor;

__attribute__((destructor)) static void finish() { EXPECT(cuMemFree_v2(for_destructor), CUDA_ERROR_DEINITIALIZED); }

int main() {
  atexit([] { EXPECT(cuMemFree_v2(for_early_handler), CUDA_ERROR_DEINITIALIZED); });
  open_device(0);
  atexit([] { MUST(cuMemFree_v2(for_late_handler)); });
  static Holder after_driver{0, 0};
  MUST(cuMemAlloc_v2(&before_driver.memory, MiB));  // @global
  MUST(cuMemAlloc_v2(&after_driver.memory, MiB));  // @local_static
  MUST(cuMemAlloc_v2(&for_early_handler, MiB));  // @early_handler
  MUST(cuMemAlloc_v2(&for_late_handler, MiB));  // @late_handler
  MUST(cuMemAlloc_v2(&for_destructor, MiB));  // @destructor
}
