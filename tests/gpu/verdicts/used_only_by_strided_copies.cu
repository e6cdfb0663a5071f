// Healthy: frames are decoded one by one, and a player then cuts a window out of each, over and over.
// expect: quiet
#include <vector>

#include "must.h"

__global__ void decode(char *frame, int slice) { frame[slice * 32 + threadIdx.x] = slice; }

int main() {
  char *window;
  MUST(cudaMalloc(&window, MiB));
  std::vector<char *> frames(100);
  for (char *&frame : frames) {
    MUST(cudaMalloc(&frame, 8 * MiB));
    for (int slice = 0; slice < 20; slice++) decode<<<1, 32>>>(frame, slice);
  }
  for (int loop = 0; loop < 5; loop++)
    for (char *frame : frames) MUST(cudaMemcpy2DAsync(window, 256, frame + MiB, 4096, 256, 256, cudaMemcpyDeviceToDevice));
  MUST(cudaDeviceSynchronize());
  for (char *frame : frames) MUST(cudaFree(frame));
  MUST(cudaFree(window));
}
