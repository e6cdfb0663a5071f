// Anneals a volume in seven long stages, each of which makes a new 300 MiB volume and forgets the last.
// expect: finding growth at=leak
#include "../../gpu/must.h"

const size_t bytes = 300 * MiB, voxels = bytes / sizeof(float);

__global__ void anneal(float *volume, size_t first, float temperature) {
  size_t i = first + blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  volume[i] += 0.01f * (temperature - volume[i]);
}

static float *run_stage(const float *previous, float temperature) {
  float *volume;
  MUST(cudaMalloc(&volume, bytes));  // @leak
  MUST(previous ? cudaMemcpy(volume, previous, bytes, cudaMemcpyDeviceToDevice) : cudaMemset(volume, 0, bytes));
  const size_t slab = voxels / 10;
  for (int sweep = 0; sweep < 150; sweep++)
    for (size_t first = 0; first < voxels; first += slab) anneal<<<slab / 256, 256>>>(volume, first, temperature);
  MUST(cudaDeviceSynchronize());
  return volume;
}

int main() {
  float *volume = nullptr;
  for (int stage = 0; stage < 7; stage++) volume = run_stage(volume, 700 - 100 * stage);
  MUST(cudaFree(volume));
}
