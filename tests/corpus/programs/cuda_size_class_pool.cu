// Serves jobs from home-made free lists, which grow ever more rarely as each size class meets its peak demand.
// expect: clean
#include <random>
#include <vector>
#include "../../gpu/must.h"

struct Block { int size_class; float *data; };
static std::vector<float *> spare[6];

static size_t bytes_of(int size_class) { return (MiB / 8) << size_class; }

static Block take(int size_class) {
  Block block = {size_class, nullptr};
  if (spare[size_class].empty()) {
    MUST(cudaMalloc(&block.data, bytes_of(size_class)));
  } else {
    block.data = spare[size_class].back();
    spare[size_class].pop_back();
  }
  return block;
}

__global__ void ramp(float *a) { a[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }

int main() {
  std::mt19937 rng(11);
  std::geometric_distribution<int> extra(0.2);
  for (int job = 0; job < 5000; job++) {
    std::vector<Block> held;
    for (int count = 1 + extra(rng); count > 0; count--) held.push_back(take(rng() % 6));
    for (Block &b : held) ramp<<<bytes_of(b.size_class) / sizeof(float) / 256, 256>>>(b.data);
    for (Block &b : held) spare[b.size_class].push_back(b.data);
  }
  MUST(cudaDeviceSynchronize());
  for (auto &list : spare)
    for (float *data : list) MUST(cudaFree(data));
}
