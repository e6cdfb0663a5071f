// The stand-in for PyTorch's libc10.so, for tests of the library's own mechanics. Tests of PyTorch's pools use the real one.
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
namespace c10 {
enum class DeviceType : int8_t { CPU = 0, CUDA = 1 };
struct Device {
  DeviceType type;
  int8_t index;
};
void reportMemoryUsageToProfiler(void *pointer, int64_t bytes, size_t allocated, size_t reserved, Device);

struct DataPtr {
  void *data;
  void *owner[2];  // A deleter and its context. With TORCH_LIBCXX set they are in the other order, as in that library.
  Device device;
};
}  // namespace c10

namespace at {
struct HostAllocator {
  virtual ~HostAllocator() {}
  virtual c10::DataPtr allocate(size_t bytes) = 0;
};
void setHostAllocator(c10::DeviceType, HostAllocator *, uint8_t priority);
}  // namespace at

extern "C" {
#endif

// Tells the profiler of a tensor, or with negative bytes of its end. Device -1 is the CPU.
void torch_report(uint64_t address, int64_t bytes, int device);
// Needs a current context.
void *torch_pinned(size_t bytes);
void torch_delete_pinned(void *tensor);
// The reports that have reached the profiler.
long torch_profiler_events(void);

#ifdef __cplusplus
}
#endif
