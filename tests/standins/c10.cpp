// A stand-in for libc10.so: the functions through which the library hears of tensors, and a pool of pinned memory.
#include <cuda.h>
#include <torch.h>

#include <atomic>
#include <cstdlib>
#include <map>

static std::atomic<long> events;

void c10::reportMemoryUsageToProfiler(void *, int64_t, size_t, size_t, Device) { events++; }

long torch_profiler_events() { return events; }

void torch_report(uint64_t address, int64_t bytes, int device) {
  c10::DeviceType type = device < 0 ? c10::DeviceType::CPU : c10::DeviceType::CUDA;
  c10::reportMemoryUsageToProfiler((void *)address, bytes, 0, 0, {type, int8_t(device)});
}

static const int deleter_word = getenv("TORCH_LIBCXX") ? 1 : 0;

namespace at::cuda {
struct CachingHostAllocator : HostAllocator {
  struct Block {
    void *data;
    size_t bytes;
  };
  static inline std::multimap<size_t, Block *> &idle = *new std::multimap<size_t, Block *>;

  c10::DataPtr allocate(size_t bytes) override {
    auto found = idle.extract(bytes);
    Block *block = found ? found.mapped() : new Block{nullptr, bytes};
    if (!found) cuMemHostAlloc(&block->data, bytes, 0);
    auto give_back = [](void *block) { idle.emplace(((Block *)block)->bytes, (Block *)block); };
    c10::DataPtr made{block->data, {}, {c10::DeviceType::CPU, -1}};
    made.owner[deleter_word] = (void *)+give_back, made.owner[1 - deleter_word] = block;
    return made;
  }
};
}  // namespace at::cuda

static at::HostAllocator *host_allocator;

void at::setHostAllocator(c10::DeviceType, HostAllocator *allocator, uint8_t) { host_allocator = allocator; }

void *torch_pinned(size_t bytes) {
  if (!host_allocator) at::setHostAllocator(c10::DeviceType::CUDA, new at::cuda::CachingHostAllocator, 0);
  return new c10::DataPtr(host_allocator->allocate(bytes));
}

void torch_delete_pinned(void *tensor) {
  auto *pointer = (c10::DataPtr *)tensor;
  ((void (*)(void *))pointer->owner[deleter_word])(pointer->owner[1 - deleter_word]);
  delete pointer;
}
