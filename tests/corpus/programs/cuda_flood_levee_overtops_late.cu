// Routes a river for 24,000 steps; the levee overtops for the last 900, and each of those loses a spill buffer.
// expect: finding growth at=leak
#include <utility>
#include "../../gpu/must.h"

constexpr int CELLS = 1 << 17, STEPS = 24000;
constexpr float LEVEE = 5.85f;

__global__ void route(const float *depth, float *next, float inflow) {
  int i = blockIdx.x * 256 + threadIdx.x;
  next[i] = 0.6f * depth[i] + 0.4f * (i ? depth[i - 1] : inflow);
}

__global__ void overtop(float *depth, float *spill) {
  int i = blockIdx.x * 256 + threadIdx.x;
  spill[i] = fmaxf(depth[i] - LEVEE, 0);
  depth[i] -= spill[i];
}

__global__ void inundate(const float *spill, float *plain) {
  int i = blockIdx.x * 256 + threadIdx.x;
  plain[i] += 0.5f * (spill[i] + spill[max(i - 1, 0)]);
}

static void spill_over(float *depth, float *plain) {
  float *spill;
  MUST(cudaMalloc(&spill, CELLS * sizeof(float)));  // @leak
  overtop<<<CELLS / 256, 256>>>(depth, spill);
  inundate<<<CELLS / 256, 256>>>(spill, plain);
}

int main() {
  float *depth, *next, *plain;
  for (float **field : {&depth, &next, &plain}) {
    MUST(cudaMalloc(field, CELLS * sizeof(float)));
    MUST(cudaMemset(*field, 0, CELLS * sizeof(float)));
  }
  for (int step = 0; step < STEPS; step++) {
    float inflow = 2 + 4.0f * step / STEPS, gauge;
    route<<<CELLS / 256, 256>>>(depth, next, inflow);
    std::swap(depth, next);
    if (inflow > LEVEE) spill_over(depth, plain);
    if (step % 20 == 0) MUST(cudaMemcpy(&gauge, depth + 100, sizeof gauge, cudaMemcpyDeviceToHost));
  }
  MUST(cudaDeviceSynchronize());
  for (float *field : {depth, next, plain}) MUST(cudaFree(field));
}
