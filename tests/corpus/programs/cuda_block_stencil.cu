// Sets up 300 blocks of a rod, each with a copied and a computed buffer, then diffuses heat through all of them.
// expect: quiet
#include <cmath>
#include <utility>
#include <vector>
#include "../../gpu/must.h"

const int cells = 1 << 17, blocks = 300;

__global__ void zero(float *a) { a[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

__global__ void diffuse(const float *left, const float *self, const float *right, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float a = i ? self[i - 1] : left[cells - 1], b = i < cells - 1 ? self[i + 1] : right[0];
  out[i] = self[i] + 0.2f * (a + b - 2 * self[i]);
}

int main() {
  std::vector<float *> now(blocks), next(blocks);
  std::vector<float> initial(cells);
  for (int b = 0; b < blocks; b++) {
    for (int i = 0; i < cells; i++) initial[i] = std::sin(b + i * 1e-4f);
    MUST(cudaMalloc(&now[b], cells * sizeof(float)));
    MUST(cudaMemcpy(now[b], initial.data(), cells * sizeof(float), cudaMemcpyHostToDevice));
    MUST(cudaMalloc(&next[b], cells * sizeof(float)));
    zero<<<cells / 256, 256>>>(next[b]);
  }
  for (int step = 0; step < 120; step++) {
    for (int b = 0; b < blocks; b++)
      diffuse<<<cells / 256, 256>>>(now[(b + blocks - 1) % blocks], now[b], now[(b + 1) % blocks], next[b]);
    std::swap(now, next);
  }
  MUST(cudaDeviceSynchronize());
  for (int b = 0; b < blocks; b++) {
    MUST(cudaFree(now[b]));
    MUST(cudaFree(next[b]));
  }
}
