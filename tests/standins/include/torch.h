// The stand-ins for PyTorch's libc10.so and libc10_cuda.so. The C functions do for a test what tensors do for a user.
// PYTORCH_CUDA_ALLOC_CONF may be expandable_segments:True or backend:cudaMallocAsync.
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
void reportOutOfMemoryToProfiler(int64_t bytes, size_t allocated, size_t reserved, Device);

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
HostAllocator *getHostAllocator();
}  // namespace at

extern "C" {
#endif

// On the runtime's current device. Null when out of memory.
void *torch_empty(size_t bytes);
void torch_delete(void *tensor);
void torch_empty_cache(void);
void torch_set_memory_fraction(double fraction);
// A pinned tensor, which the pool rounds up to a power of two.
void *torch_pinned(size_t bytes);
void torch_delete_pinned(void *tensor);
// Makes and frees a CPU tensor.
void torch_use_cpu_tensor(size_t bytes);
// The reports that have reached the profiler.
long torch_profiler_events(void);

#ifdef __cplusplus
}
#endif
