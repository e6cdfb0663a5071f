// Healthy: kernels reread a data set while the program listens to the driver's log, which must hold its one mistake and no more.
// expect: quiet
// build: -lcuda
#include <cuda.h>
#include <string.h>

#include <algorithm>
#include <vector>

#include "must.h"

__global__ void touch(float *sample, int step) { *sample += step; }

static int heard;
static void hear(void *, CUlogLevel, char *, size_t) { heard++; }

static long dumped_lines() {
  static char text[25600];
  size_t bytes = sizeof text;
  MUST(cuLogsDumpToMemory(nullptr, text, &bytes, 0));
  return std::count(text, text + bytes, '\n');
}

int main() {
  MUST(cudaSetDevice(0));
  CUlogsCallbackHandle listener;
  MUST(cuLogsRegisterCallback(hear, nullptr, &listener));
  CUfunction none;
  MUST(cuModuleGetFunction(&none, nullptr, "none") == CUDA_SUCCESS);
  const long own_lines = dumped_lines(), own_calls = heard;
  MUST(own_lines == 0 || own_calls == 0);

  static std::vector<float *> samples(600);
  for (auto &sample : samples) {
    MUST(cudaMalloc(&sample, MiB));
    touch<<<1, 1>>>(sample, 0);
  }
  for (int step = 0; step < 30000; step++) touch<<<1, 1>>>(samples[step * 7 % samples.size()], step);
  MUST(cudaDeviceSynchronize());
  MUST(dumped_lines() != own_lines || heard != own_calls);
  for (auto sample : samples) MUST(cudaFree(sample));
}
