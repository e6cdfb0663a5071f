// Images a weld: stores 250 snapshots of an ultrasound pulse, then uses and frees each as the echo runs backwards.
// expect: quiet
#include <utility>
#include <vector>
#include "../../gpu/must.h"

constexpr int SIDE = 1024, CELLS = SIDE * SIDE, STEPS = 2000, EVERY = 8;
constexpr size_t BYTES = CELLS * sizeof(float);

__global__ void propagate(const float *now, float *before, int probe, float pulse) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < SIDE || i >= CELLS - SIDE) return;
  float laplacian = now[i - 1] + now[i + 1] + now[i - SIDE] + now[i + SIDE] - 4 * now[i];
  before[i] = 2 * now[i] - before[i] + 0.25f * laplacian + (i == probe ? pulse : 0);
}

__global__ void focus(const float *source, const float *echo, float *image) {
  int i = blockIdx.x * 256 + threadIdx.x;
  image[i] += source[i] * echo[i];
}

static float pulse(int step, int peak) {
  float t = (step - peak) / 15.0f;
  return (1 - 2 * t * t) * expf(-t * t);
}

int main() {
  float *now, *before, *image;
  for (float **field : {&now, &before, &image}) {
    MUST(cudaMalloc(field, BYTES));
    MUST(cudaMemset(*field, 0, BYTES));
  }
  std::vector<float *> snapshots;
  for (int step = 0; step < STEPS; step++) {
    propagate<<<CELLS / 256, 256>>>(now, before, 4 * SIDE + 300, pulse(step, 60));
    std::swap(now, before);
    if (step % EVERY) continue;
    float *snapshot;
    MUST(cudaMalloc(&snapshot, BYTES));
    MUST(cudaMemcpy(snapshot, now, BYTES, cudaMemcpyDeviceToDevice));
    snapshots.push_back(snapshot);
  }
  MUST(cudaMemset(now, 0, BYTES));
  MUST(cudaMemset(before, 0, BYTES));
  for (int step = STEPS - 1; step >= 0; step--) {
    propagate<<<CELLS / 256, 256>>>(now, before, 4 * SIDE + 700, pulse(step, 1700));
    std::swap(now, before);
    if (step % EVERY) continue;
    focus<<<CELLS / 256, 256>>>(snapshots.back(), now, image);
    MUST(cudaFree(snapshots.back()));
    snapshots.pop_back();
  }
  MUST(cudaDeviceSynchronize());
  for (float *field : {now, before, image}) MUST(cudaFree(field));
}
