// A stand-in for libc10_cuda.so: PyTorch's caching allocator, with its segment sizes and its reports to the profiler.
#include <block_list.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <torch.h>

#include <cstdlib>
#include <cstring>
#include <mutex>

static constexpr size_t MiB = 1 << 20, PAGE = 20 * MiB;

static bool configured(const char *option) {
  const char *options = getenv("PYTORCH_CUDA_ALLOC_CONF");
  return options && strstr(options, option);
}

namespace c10::cuda::CUDACachingAllocator::Native {

static size_t limit = SIZE_MAX;

struct __attribute__((visibility("hidden"))) NativeCachingAllocator {
  virtual void setMemoryFraction(double fraction, int8_t device);
};

void NativeCachingAllocator::setMemoryFraction(double fraction, int8_t) {
  size_t free, total;
  if (!cudaFree(nullptr) && !cuMemGetInfo_v2(&free, &total)) limit = fraction * total;
}

class DeviceCachingAllocator {
 public:
  __attribute__((noinline)) void *malloc(int8_t device, size_t bytes) {
    std::lock_guard hold(mutex_);
    bytes = round_up(bytes, 512);
    BlockList &list = bytes <= MiB && !expandable_ ? small_ : large_;
    uintptr_t block = list.take(bytes);
    if (!block && (grow(list, device, bytes) || (release_idle(), grow(list, device, bytes)))) block = list.take(bytes);
    if (!block) {
      reportOutOfMemoryToProfiler(bytes, allocated_, reserved_, {DeviceType::CUDA, device});
      return nullptr;
    }
    reportMemoryUsageToProfiler((void *)block, bytes, allocated_ += bytes, reserved_, {DeviceType::CUDA, device});
    return (void *)block;
  }

  void free(int8_t device, void *block) {
    std::lock_guard hold(mutex_);
    int64_t bytes = small_.give_back((uintptr_t)block) + large_.give_back((uintptr_t)block);
    if (bytes) reportMemoryUsageToProfiler(block, -bytes, allocated_ -= bytes, reserved_, {DeviceType::CUDA, device});
  }

  void emptyCache() {
    std::lock_guard hold(mutex_);
    release_idle();
  }

 private:
  bool grow(BlockList &list, int device, size_t bytes) {
    if (reserved_ + bytes > limit) return false;
    if (expandable_) return map_pages(device, round_up(bytes, PAGE));
    size_t segment_bytes = bytes <= MiB ? 2 * MiB : bytes < 10 * MiB ? 20 * MiB : round_up(bytes, 2 * MiB);
    void *segment;
    if (cudaMalloc(&segment, segment_bytes)) return cudaGetLastError(), false;
    list.add((uintptr_t)segment, segment_bytes, (uintptr_t)segment);
    reserved_ += segment_bytes;
    return true;
  }

  bool map_pages(int device, size_t bytes) {
    if (!range_ && (cudaSetDevice(device) || cuMemAddressReserve(&range_, 90 * 1024 * MiB, 0, 0, 0))) return false;
    CUmemAllocationProp where = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE, device}, {}};
    for (size_t end = reserved_ + bytes; reserved_ < end; reserved_ += PAGE) {
      CUmemGenericAllocationHandle page;
      if (cuMemCreate(&page, PAGE, &where, 0) || cuMemMap(range_ + reserved_, PAGE, 0, page, 0)) return false;
      pages_[range_ + reserved_] = page;
      large_.add(range_ + reserved_, PAGE, range_);
    }
    return true;
  }

  void release_idle() {
    auto release = [this](uintptr_t segment, size_t bytes) {
      reserved_ -= bytes;
      if (!expandable_) cudaFree((void *)segment);
      for (auto [address, page] : pages_) cuMemUnmap(address, PAGE), cuMemRelease(page);
      pages_.clear();
    };
    small_.drop_idle_segments(release);
    large_.drop_idle_segments(release);
  }

  std::mutex mutex_;
  BlockList small_, large_;
  size_t allocated_ = 0, reserved_ = 0;
  bool expandable_ = configured("expandable_segments:True");
  CUdeviceptr range_ = 0;
  std::map<CUdeviceptr, CUmemGenericAllocationHandle> pages_;
};

}  // namespace c10::cuda::CUDACachingAllocator::Native

static constexpr int DEVICES = 8;
// Never destroyed, as in PyTorch: the segments are still there at exit.
static auto *const allocators = new c10::cuda::CUDACachingAllocator::Native::DeviceCachingAllocator[DEVICES];
static const bool stream_ordered = configured("backend:cudaMallocAsync");

void *torch_empty(size_t bytes) {
  int device;
  void *tensor;
  if (stream_ordered) return cudaMallocAsync(&tensor, bytes, nullptr) ? nullptr : tensor;
  cudaGetDevice(&device);
  return allocators[device].malloc(device, bytes);
}

void torch_delete(void *tensor) {
  if (stream_ordered) return (void)cudaFreeAsync(tensor, nullptr);
  for (int device = 0; device < DEVICES; device++) allocators[device].free(device, tensor);
}

void torch_set_memory_fraction(double fraction) {
  static auto *volatile allocator = new c10::cuda::CUDACachingAllocator::Native::NativeCachingAllocator;
  allocator->setMemoryFraction(fraction, 0);
}

void torch_empty_cache() {
  for (int device = 0; device < DEVICES; device++) allocators[device].emptyCache();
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
    size_t rounded = 1;
    while (rounded < bytes) rounded *= 2;
    auto found = idle.extract(rounded);
    Block *block = found ? found.mapped() : new Block{nullptr, rounded};
    if (!found && !cudaFree(nullptr)) cuMemHostAlloc(&block->data, rounded, 0);
    auto give_back = [](void *block) { idle.emplace(((Block *)block)->bytes, (Block *)block); };
    c10::DataPtr made{block->data, {}, {c10::DeviceType::CPU, -1}};
    made.owner[deleter_word] = (void *)+give_back, made.owner[1 - deleter_word] = block;
    return made;
  }
};
static const bool is_registered = (setHostAllocator(c10::DeviceType::CUDA, new CachingHostAllocator, 0), true);
}  // namespace at::cuda

void *torch_pinned(size_t bytes) { return new c10::DataPtr(at::getHostAllocator()->allocate(bytes)); }

void torch_delete_pinned(void *tensor) {
  auto *pointer = (c10::DataPtr *)tensor;
  ((void (*)(void *))pointer->owner[deleter_word])(pointer->owner[1 - deleter_word]);
  delete pointer;
}
