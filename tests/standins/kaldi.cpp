// A stand-in for Kaldi's allocator. It takes half of the free memory as a region, which a static destructor frees.
#include <block_list.h>
#include <cuda_runtime.h>
#include <kaldi.h>

#include <algorithm>
#include <vector>

namespace kaldi {

CuMemoryAllocator g_cuda_allocator;

static BlockList blocks;

static struct Regions : std::vector<void *> {
  ~Regions() {
    for (void *region : *this) cudaFree(region);
  }
} regions;

static void check(cudaError_t status) {
  if (status) throw KaldiFatalError(cudaGetErrorString(status));
}

static void *cut(size_t bytes) {
  bytes = round_up(bytes, 256);
  if (uintptr_t block = blocks.take(bytes)) return (void *)block;
  size_t free, total;
  void *region;
  check(cudaMemGetInfo(&free, &total));
  size_t region_bytes = round_up(std::max(free / 2, bytes), 1 << 20);
  check(cudaMalloc(&region, region_bytes));
  regions.push_back(region);
  blocks.add((uintptr_t)region, region_bytes, (uintptr_t)region);
  return (void *)blocks.take(bytes);
}

void *CuMemoryAllocator::Malloc(size_t bytes) {
  void *block;
  return cache_memory ? cut(bytes) : (check(cudaMalloc(&block, bytes)), block);
}

void *CuMemoryAllocator::MallocPitch(size_t row_bytes, size_t rows, size_t *pitch) {
  void *block;
  if (cache_memory) return cut((*pitch = round_up(row_bytes, 256)) * rows);
  check(cudaMallocPitch(&block, pitch, row_bytes, rows));
  return block;
}

void CuMemoryAllocator::Free(void *block) {
  if (!cache_memory) return check(cudaFree(block));
  if (!blocks.give_back((uintptr_t)block)) throw KaldiFatalError("not an allocated block");
}

void SelectGpuId() {
  int count;
  size_t free, total;
  check(cudaGetDeviceCount(&count));
  for (int device = 0; device < count; device++) {
    check(cudaSetDevice(device));
    check(cudaMemGetInfo(&free, &total));
    check(cudaDeviceReset());
  }
  check(cudaSetDevice(0));
}

}  // namespace kaldi
