// A global is filled in by main, so its destructor runs after the driver has shut down.
#include <cuda_runtime.h>
#include <host.h>

static struct Buffers {
  void *first, *second, *forgotten;
  ~Buffers() {
    EXPECT(cudaFree(first), CUDA_ERROR_DEINITIALIZED);
    EXPECT(cudaFreeHost(second), CUDA_ERROR_DEINITIALIZED);
  }
} buffers;

int main() {
  MUST(cudaMalloc(&buffers.first, MiB));  // @first
  MUST(cudaMallocHost(&buffers.second, MiB));  // @second
  MUST(cudaMalloc(&buffers.forgotten, MiB));  // @forgotten
}
