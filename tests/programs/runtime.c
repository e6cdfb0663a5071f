// Uses only the runtime, static or shared. The reset at the end must excuse nothing.
#include <cuda_runtime.h>
#include <host.h>

int main(void) {
  void *memory;
  size_t pitch;
  MUST(cudaMalloc(&memory, 1 * MiB));  // @plain
  MUST(cudaMallocPitch(&memory, &pitch, 1000, 1000));  // @pitched
  MUST(cudaMallocAsync(&memory, 3 * MiB, NULL));  // @ordered
  MUST(cudaMallocAsync_ptsz(&memory, 4 * MiB, NULL));  // @per_thread
  MUST(cudaMallocManaged(&memory, 5 * MiB, 1));  // @managed
  MUST(cudaMallocHost(&memory, 6 * MiB));  // @pinned
  MUST(cudaMalloc(&memory, 7 * MiB));  // @freed
  MUST(cudaFree(memory));
  MUST(cudaGetLastError());
  EXPECT(cudaMalloc(&memory, 1000 * GiB), cudaErrorMemoryAllocation);
  EXPECT(cudaGetLastError(), cudaErrorMemoryAllocation);
  MUST(cudaDeviceReset());
}
