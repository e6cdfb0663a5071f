// The stand-in for Kaldi's libkaldi-cudamatrix.so.
#pragma once
#include <cstddef>
#include <stdexcept>

namespace kaldi {

struct KaldiFatalError : std::runtime_error {
  using runtime_error::runtime_error;
};

// All three functions throw when they fail.
class CuMemoryAllocator {
 public:
  void *Malloc(size_t bytes);
  void *MallocPitch(size_t row_bytes, size_t rows, size_t *pitch);
  void Free(void *block);
  // When false, each block is a driver allocation.
  bool cache_memory = true;
};

extern CuMemoryAllocator g_cuda_allocator;

// Makes and resets a context on each GPU to see how full it is, then takes the first.
void SelectGpuId();

}  // namespace kaldi
