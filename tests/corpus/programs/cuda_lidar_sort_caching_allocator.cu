// Counts the voxels in lidar sweeps, giving Thrust a best-fit caching allocator that grows only for a record sweep.
// expect: clean
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/unique.h>
#include <map>
#include <random>
#include "../../gpu/must.h"

struct CachingAllocator {
  using value_type = char;
  std::multimap<size_t, char *> spare;
  std::map<char *, size_t> lent;

  char *allocate(std::ptrdiff_t wanted) {
    size_t bytes = wanted;
    char *block;
    auto fit = spare.lower_bound(bytes);
    if (fit == spare.end()) {
      MUST(cudaMalloc(&block, bytes));
    } else {
      bytes = fit->first;
      block = fit->second;
      spare.erase(fit);
    }
    lent[block] = bytes;
    return block;
  }

  void deallocate(char *block, size_t) {
    spare.emplace(lent.at(block), block);
    lent.erase(block);
  }

  ~CachingAllocator() {
    for (auto &entry : spare) MUST(cudaFree(entry.second));
  }
};

__global__ void voxelize(unsigned *keys, int points, unsigned sweep) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < points) keys[i] = (i / 3 + sweep) * 2654435761u >> 12;
}

int main() {
  std::mt19937 rng(64);
  std::normal_distribution<double> returns(900000, 150000);
  CachingAllocator pool;
  long occupied = 0;
  for (int sweep = 0; sweep < 600; sweep++) {
    int points = std::max(1000, int(returns(rng)));
    char *block = pool.allocate(points * sizeof(unsigned));
    unsigned *keys = reinterpret_cast<unsigned *>(block);
    voxelize<<<(points + 255) / 256, 256>>>(keys, points, sweep);
    thrust::sort(thrust::cuda::par(pool), keys, keys + points);
    occupied += thrust::unique(thrust::cuda::par(pool), keys, keys + points) - keys;
    pool.deallocate(block, points * sizeof(unsigned));
  }
  printf("%ld voxels in a mean sweep\n", occupied / 600);
}
