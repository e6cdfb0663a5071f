// A worker for "allocate" and "launch". It prints the seconds that one takes.
#include <stdio.h>
#include <string.h>

#include "seconds.h"

__global__ void nothing() {}

int main() {
  const int times = 500;  // Few enough launches that the queue never fills.
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  for (char work[16]; scanf("%15s", work) == 1;) {
    bool launches = !strcmp(work, "launch");
    double started = 0;
    for (int count = -times / 5; count < times; count++) {
      if (count == 0) started = seconds();
      if (launches) {
        nothing<<<1, 1, 0, stream>>>();
      } else {
        void *memory;
        cudaMallocAsync(&memory, 1024, stream);
        cudaFreeAsync(memory, stream);
      }
    }
    double each = (seconds() - started) / times;
    if (cudaStreamSynchronize(stream) || cudaGetLastError()) return 1;
    printf("%g\n", each);
    fflush(stdout);
  }
}
