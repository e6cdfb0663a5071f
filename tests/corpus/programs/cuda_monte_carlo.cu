// Prices options with cuRAND and stream-ordered scratch, making a tiny accumulator as each of six strikes comes up.
// build: -lcurand
// expect: quiet
#include <curand.h>
#include <map>
#include "../../gpu/must.h"

__global__ void payoff(const float *normals, int n, float strike, double *total) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += fmaxf(100 * expf(0.2f * normals[i] - 0.02f) - strike, 0.0f);
  atomicAdd(total, (double)sum / n);
}

int main() {
  const int paths = 1 << 20, batches = 500;
  cudaStream_t stream;
  curandGenerator_t generator;
  MUST(cudaStreamCreate(&stream));
  MUST(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  MUST(curandSetPseudoRandomGeneratorSeed(generator, 7));
  MUST(curandSetStream(generator, stream));
  std::map<int, double *> totals;
  for (int strike : {80, 90, 95, 100, 110, 120}) {
    MUST(cudaMalloc(&totals[strike], sizeof(double)));
    MUST(cudaMemsetAsync(totals[strike], 0, sizeof(double), stream));
    for (int batch = 0; batch < batches; batch++) {
      float *normals;
      MUST(cudaMallocAsync(&normals, paths * sizeof(float), stream));
      MUST(curandGenerateNormal(generator, normals, paths, 0, 1));
      payoff<<<64, 128, 0, stream>>>(normals, paths, strike, totals[strike]);
      MUST(cudaFreeAsync(normals, stream));
    }
    MUST(cudaStreamSynchronize(stream));
  }
  for (auto &entry : totals) {
    double total;
    MUST(cudaMemcpy(&total, entry.second, sizeof total, cudaMemcpyDeviceToHost));
    printf("strike %d: %.3f\n", entry.first, total / batches);
    MUST(cudaFree(entry.second));
  }
  MUST(curandDestroyGenerator(generator));
  MUST(cudaStreamDestroy(stream));
}
