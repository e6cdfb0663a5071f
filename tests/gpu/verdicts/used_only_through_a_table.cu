// Healthy: kernels reach the chunks only through a table on the device. That is no reason to call them unused.
// expect: clean
// never says: never used again
#include <vector>

#include "must.h"

__global__ void drift(float **chunks, int count) {
  for (int chunk = 0; chunk < count; chunk++) chunks[chunk][threadIdx.x] += 1;
}

int main() {
  std::vector<float *> chunks(80);
  float **table;
  MUST(cudaMalloc(&table, chunks.size() * sizeof *table));
  for (int count = 0; count < 80; count++) {
    MUST(cudaMalloc(&chunks[count], 8 * MiB));
    MUST(cudaMemcpy(table + count, &chunks[count], sizeof *table, cudaMemcpyHostToDevice));
    for (int step = 0; step < 20; step++) drift<<<1, 32>>>(table, count + 1);
  }
  for (int step = 0; step < 2000; step++) drift<<<1, 32>>>(table, 80);
  MUST(cudaDeviceSynchronize());
  for (float *chunk : chunks) MUST(cudaFree(chunk));
  MUST(cudaFree(table));
}
