// Another preloaded tool, which listens to PyTorch's allocator as the library does.
#include <dlfcn.h>
#include <torch.h>

void c10::reportMemoryUsageToProfiler(void *pointer, int64_t bytes, size_t allocated, size_t reserved, Device device) {
  static auto *next =
      (decltype(reportMemoryUsageToProfiler) *)dlsym(RTLD_NEXT, "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
  next(pointer, bytes, allocated, reserved, device);
}
